"""Passages whose sentence ends are known: treebank sentences as they would be typed, and variations on them.

Treebanks have few citations, unlisted abbreviations or speakers after a question, so those are made up here.
"""

import random
import re
from collections.abc import Iterator, Sequence

from rerank.neural.pretrained.pieces import as_typed
from rerank.text.abbreviations import CITING, EXCLAIMED
from rerank.text.word_kinds import Knowledge

Passage = list[str]  # its sentences
SENTENCES_A_PASSAGE = 8

# Choices, parted by bars; ~ is nothing. Each {name} is filled by one of that name, or by `Variations`.
PATTERNS = {
    "cited": """{signal} {case}, {report} ({court} {year}){history}. |
        {signal} {case}, {report} ({court} {year}){history}; {case}, {report} ({year}). |
        {signal} {Name}, {n} {reporter} at {n}. | {signal} {n} {code} {section}. |
        {signal} {n} {code} {section} ({year}). |
        {signal} {Short}. {letter}. {Short}. {letter}. {n}({small}). |
        {signal} {letter}. {Name}, {Name} {Name}, {n} {Short}. L. Rev. {n}, {n} ({year}). |
        {signal} H.R. Rep. No. {n}, {n}th Cong., 2d Sess. {n} ({year}). | {Short}. {n}. |
        {Short}. at {n}. | Id. | Ibid. | Id. at {n}. | Id., at {n}. | See id. | See id. at {n}. |
        (Emphasis added.) | ({Short}. {n}, at {n}.) | Pp. {n}-{n}. | Id. {aside}. | See id. {aside}. |
        {signal} {case}, {report} ({year}) {aside}. | Id. {section}. |
        {case}, No. {upper} {n}-{n} ({court} {year}). |
        {signal} {n} {dotted} {Name} {Short}. & {Short}. {Name} {n}.""",
    "signal": """~ | ~ | ~ | See | See | See also | See, e.g., | Cf. | Accord""",
    "case": """{party} v. {party} | {party} v. {party} | {party} v. {party} | {party} v. {party} |
        In re {party}""",
    "party": """{Name} | {Name} | {Name} {firm} | {Name} {Short}. {firm} | {Short}. {Name} {Short}. |
        {Name} & Co. | {Name} {Short}. {Short}., Inc. | {letter}. {letter}. {Name} {firm} |
        United States | {dotted} {Name}""",
    "firm": """Co. | Corp. | Inc. | Ltd. | Co., Inc. | Bros. | Pty. Ltd.""",
    "report": """{n} {reporter} {n} | {n} {reporter} {n}, {n} | {n} {reporter} {n}, {n} n. {n} |
        {n} {reporter} {n}, {n} {reporter} {n}""",
    "reporter": """U.S. | U. S. | F.2d | F.3d | F. 2d | F. Supp. | F. Supp. 2d | F.Supp. | S. Ct. |
        S.Ct. | L. Ed. 2d | L.Ed. | {Short}. App. | {Short}. | {dotted}""",
    "court": """~ | ~ | {n}th Cir. | 2d Cir. | Fed. Cir. | {dotted} | {letter}. {Short}. |
        {dotted} {Short}. | {Short}. Ct. App.""",
    "history": """~ | ~ | ~ | , cert. denied, {report} ({year}) | (per curiam) |
        ({Name}, J., dissenting)""",
    "code": """U.S.C. | U. S. C. | U.S.C.A. | C.F.R. | Stat. | {Short}. Code Ann.""",
    "section": """§ {n} | § {n}({small}) | §§ {n}, {n} | § {n}.{n} | § {n} et seq""",
    "dotted": """U.S. | U.K. | D.C. | N.Y. | {letter}.{letter}. | {letter}.{letter}.{letter}.""",
    "inside": """of {letter}. {rare} | of {letter}. {Name} {Name} | with {Name} {firm} {n} |
        ({Name}, {dotted}) | in the {dotted} {Name} {Name} |
        in {Short}. {n} | at {Name} {Short}. {Short}. | by {Name} {firm} {office} {Name} |
        at {n} p.m. {Name} time | at {n} a.m. EST | by {dotted} {office} {word}s |
        of {Name}, {dotted} -- | by {Name} I. {rare} | in {case}, {report} ({court} {year}), |
        under {n} {code} {section} | at {Name} {Short}. {firm} | ({short}. {n}) | with {letter}. {Name} |
        with {Name} {letter}. {Name} | for {party} | ({dotted} {Short}. {year}) |
        from {exclaimed}! {Name} | on {exclaimed}! | e. g. {word} | , i. e. {word}, | at {n} p.m. |
        ({Name} et al. {year}) | by the {dotted} {Name} | ({Name} {n}.{n}) | . . . | ... |
        (see {Short}. {n}) | in the {short}. {word} | of {short}. {n} | at {Name} Inc. ({Name}) |
        at {Name} Bros. {Name} Co. | in No. {upper} {n} | ({short}. {Name} {year}) | in Art. I |
        with {Name} {letter}. {upper}""",
    "news": """{Word}s {verb} so. | {Word}s {word} it. | {Word} it now. |
        Mr. {Name} {verb} so. | Ms. {Name} left. | Dr. {Name}, who {verb} so, left.""",
    "opening": """The {short}. | An {short}. | Its {short}. | Our {word} {short}.""",
    "office": """President | Chairman | Director | Treasury | Army | Senate | Government | Court""",
    "last": """in the {dotted} | in the U.S. | of {letter}. | at a {word}. | with {Name} {rare}. |
        in {rare}. | , said Mr. {rare}. | with vitamin {letter}. | in group {letter}. |
        under Plan {letter}. | with hepatitis {letter}. | at {n} p.m. | by {n} a.m. | in the U.S. |
        in Washington, D.C. | at {Name} {firm} | , {word}, etc. | with {Name} Jr. | in {n} B.C. |
        than I. | at {upper}.""",
    "note": """{n} | {n} | [{n}] | [{n}, {n}] | {n},{n} | [{n}][{n}] | [citation needed]""",
    "speaker": """{Word} {Name} | {Name} | {Name} | {Name} {Name} | Mr. {Name} | Captain {Name} | I""",
    "said": """{speaker} {verb}, {word}ing. | {speaker} {verb}. | {speaker} {verb}. |
        {speaker} {verb} {manner}. | {verb} {Name}. | she {verb}. | ({Name} {n}). |
        {speaker} {verb}, {word}ing the {word}.""",
    "manner": """softly | again | at last | with a smile | angrily | him | her | in a low voice""",
    "smile": """:) | :-) | ;) | :D | :( | 🙂 | 🎉""",
    "aside": """(emphasis added) | (citations omitted) | (quoting {case}) |
        (citing {n} {code} {section})""",
}


def typed(words: Sequence[str]) -> str:
    text = "".join(" " * is_spaced + word for word, is_spaced in as_typed(words)).strip()
    return re.sub(r"(?<!\.)\.\.$", ".", text)  # the stop of a last abbreviation does for both


def passages(sentences: Sequence[str]) -> Iterator[Passage]:
    return (
        list(sentences[at : at + SENTENCES_A_PASSAGE]) for at in range(0, len(sentences), SENTENCES_A_PASSAGE)
    )


class Variations(dict[str, str]):
    """Changes plain sentences in ways that make their ends harder to find."""

    def __init__(self, sentences: Sequence[str], known: Knowledge, seed: int = 0) -> None:
        self._random = random.Random(seed)
        self._plain = [text for text in sentences if re.fullmatch(r"[A-Z][^.?!\"()]{25,200}[a-z]\.", text)]
        self._questions = [text for text in sentences if re.fullmatch(r"[A-Z][^.?!\"]{5,80}[?!]", text)]
        words = [
            word for text in self._plain for word in text.split()[1:] if word.isalpha() and len(word) > 3
        ]
        names, common = [word for word in words if word.istitle()], [word for word in words if word.islower()]
        clipped = [word[: self._random.randint(3, 4)] for word in common[:3000] if len(word) > 6]
        self._lists = {name: re.split(r"\s+\|\s+", choices) for name, choices in PATTERNS.items()} | {
            "upper": [name[:4].upper() for name in names[:500]],
            "Name": names,
            "rare": [name for name in names if name.lower() not in known.capitals and len(name) < 7],
            "word": common,
            "Word": [word.title() for word in common[:5000]],
            "short": clipped,
            "Short": sorted(CITING) * 4 + [word.title() for word in clipped[:300]],
            "verb": ["asked", "said", "cried"] * 20 + sorted(known.speech),
            "exclaimed": sorted(EXCLAIMED),
            "letter": list("ABCDEFGHJKLMNPRSTW"),
            "small": list("abcd"),
            "year": [str(year) for year in range(1890, 2020)],
            "n": [str(number) for number in (*range(1, 40), *range(40, 999, 17))],
        }

    def __missing__(self, name: str) -> str:
        return self._random.choice(self._lists[name]).format_map(self)

    def passage(self) -> Passage:
        ways = [self._cited, self._interrupted, self._abbreviated] * 2 + [
            self._noted,
            self._quoted,
            self._chatty,
        ]
        sentences = [*self._random.choice(ways)(), self._sentence()]
        tidied = (re.sub(r"~ ?", "", text).replace(" ,", ",") for text in sentences)
        return [re.sub(r"(?<=\w)\.\.(?!\.)", ".", text).replace(")(", ") (") for text in tidied]

    def _sentence(self) -> str:
        return self._random.choice(self._plain)

    def _cited(self) -> Passage:
        first = self._random.choice(["{}", "{}", "“{}”", '"{}"', "{} . . .", "“{} . . .”"]).format(
            self._sentence()
        )
        if first[-1] in '”"' and self._random.random() < 0.15:
            return [f"{first} ({self['Name']} {self['n']})."]
        return [first, *(self["cited"] for _ in range(self._random.randint(1, 2)))]

    def _interrupted(self) -> Passage:
        words = self._sentence().split()
        if self._random.random() < 0.08:
            return [f"{self['opening']} {' '.join(words).lower()}"]
        places = [place for place in range(2, len(words)) if words[place].islower()] or [len(words) - 1]
        words.insert(self._random.choice(places), self["inside"])
        return [" ".join(words)]

    def _abbreviated(self) -> Passage:
        first = f"{self._sentence()[:-1]} {self['last']}".rstrip(".") + "."
        return [first, *self._random.choice([[], [self["news"]], [self["news"]], [f'"{self._sentence()}"']])]

    def _noted(self) -> Passage:
        return [self._random.choice(["{}", "{}", "{}", "“{}”"]).format(self._sentence()) + self["note"]]

    def _quoted(self) -> Passage:
        quotation = self._random.choice(["“{}”", '"{}"', "‘{}’"]).format(self._random.choice(self._questions))
        speaker = self._random.choice(["He", "She", self["Name"]])
        reported = f"{speaker} {self['verb']} that {self._sentence().lower()}"
        return self._random.choice(
            [[f"{quotation} {self['said']}"]] * 6 + [[quotation]] * 5 + [[quotation, reported]]
        )

    def _chatty(self) -> Passage:
        first = self._random.choice([self._sentence(), self._random.choice(self._questions)])
        second = self._sentence().lower()
        return self._random.choice(
            [
                [first.lower(), second],
                [first, f"{self['n']} {second}"],
                [first, second],
                [f"{first} {self['smile']}"],
            ]
        )
