"""The plain form and the -s form of English verbs, from WordNet's lists."""

import re
from pathlib import Path

from rerank.base.files import open_text

_ENDINGS = {"VBZ": (("s", ""), ("es", ""), ("ies", "y")), "VBD": (("d", ""), ("ed", ""), ("ied", "y"))}


class VerbForms:
    def __init__(self, wordnet: Path) -> None:
        with open_text(wordnet / "index.verb") as index, open_text(wordnet / "verb.exc") as exceptions:
            self._verbs = {line.split()[0] for line in index if not line.startswith(" ")}
            self._irregular = dict(line.split()[:2] for line in exceptions)

    def plain(self, word: str, tag: str) -> str | None:
        """None if WordNet lacks the verb."""
        word = word.lower()
        endings = _ENDINGS.get(tag, ())
        stems = [word.removesuffix(ending) + stem for ending, stem in endings if word.endswith(ending)]
        guesses = [self._irregular.get(word), *stems, word] if endings else [word]
        return next((guess for guess in guesses if guess in self._verbs), None)


def third_person(plain: str) -> str:
    if plain == "have":
        return "has"
    return re.sub("(?<=[^aeiou])y$", "ie", plain) + (
        "es" if re.search("([sxz]|[cs]h|[^o]o)$", plain) else "s"
    )
