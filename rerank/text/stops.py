"""What a full stop, question mark or exclamation mark does: end an abbreviation, a sentence, or both."""

import re
from typing import NamedTuple

from rerank.text.abbreviations import EXCLAIMED, NUMBERING, words_of
from rerank.text.conventions import Conventions
from rerank.text.stop_features import MARKS, Stop
from rerank.text.word_kinds import ABBREVIATED, Knowledge

LIST_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,2})*|[IVX]{1,5}|[A-Za-z]")
BULLETS = words_of("• ◦ ‣ ⁃ ▪ ● - * + – #")
_CRIES = words_of("oh ah alas ha lo hush")
_CONTINUATIONS = words_of(", ; : . ? !")
_KEEP_A_LAST_STOP = ("leading", "trailing", "dotted")


class Verdict(NamedTuple):
    joins: int  # how many tokens, from the mark on, belong to the word before it
    end: int | None  # one past the sentence's last token, if the sentence ends here


class Question(NamedTuple):
    """A mark as far as rules can judge it."""

    word: str  # the one that a full stop touches
    kind: str
    end: int  # past the closers
    ends: bool | None  # None where only the model can say


def judge(stop: Stop, conventions: Conventions, known: Knowledge) -> Verdict:
    word, kind, end, ends = ask(stop, conventions, known)
    if ends is None:
        weight = known.weights.get
        ends = sum([weight(feature, 0.0) for feature in stop.features(end, kind, known)]) > 0
    if ends:
        return Verdict(bool(word) and kind in _KEEP_A_LAST_STOP, end)
    if word and end == stop.at + 2 and stop.tokens[end - 1].isdigit():  # no note after all, as in file.12
        return Verdict(2, None)
    if kind == "exclaimed" and stop.touches(stop.at):
        return Verdict(1, None)
    is_short = word.isalpha() and len(word) < 8 or word[:1].isdigit() and stop.at <= stop.first + 2
    is_alone = end == stop.at + 1 and stop.tokens[end] not in (".", "?", "!")
    return Verdict(
        bool(word) and (kind in ABBREVIATED or kind in ("letter", "initial") or is_short and is_alone), None
    )


def is_candidate(stop: Stop, known: Knowledge) -> bool:
    return stop.tokens[stop.at][0] in MARKS or stop.at + 1 < len(stop.tokens) and stop.is_gap(known)


def ask(stop: Stop, conventions: Conventions, known: Knowledge) -> Question:
    tokens, _, first, at = stop
    previous = tokens[at] if tokens[at][0] not in MARKS else tokens[at - 1] if at > first else ""
    word = previous if tokens[at] == "." and stop.touches(at) else ""
    kind = known.kind_before(previous.strip("_"))
    if tokens[at] == "!" and previous in EXCLAIMED:
        kind = "exclaimed"
    elif word in conventions.added_abbreviations:
        kind = "leading"
    elif word in conventions.abbreviations and kind.endswith(("word", "short", "long", "consonants")):
        kind = "abbreviation"
    end = stop.past_closers(takes_notes=kind not in (*ABBREVIATED, "numbering", "letter", "initial"))
    if end == len(tokens):
        return Question(word, kind, end, True)
    is_number = at - first == 1 + (tokens[first] in BULLETS) and bool(LIST_NUMBER.fullmatch(word))
    continues = tokens[end][0] in _CONTINUATIONS and not tokens[end][-1].isalnum()
    continues |= kind in ABBREVIATED and tokens[end] in ("--", "—", "'s", "’s")
    continues |= word.lower() in NUMBERING and tokens[end][0].isdigit()
    if tokens[end].islower():
        is_cry = previous[:1].isupper() or previous in _CRIES
        continues |= tokens[at] == "!" and is_cry or end > at + 1 and tokens[end - 1].isdigit()
    if continues or is_number or word and kind == "leading":
        return Question(word, kind, end, False)
    return Question(word, kind, end, True if tokens[at] in "。？！" and end == at + 1 else None)
