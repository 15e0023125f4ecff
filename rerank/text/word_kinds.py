"""What is known of English words and of the marks between them. `grammars/train_stops.py` learns it."""

import gzip
import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rerank.text.abbreviations import CITING, LEADING, NUMBERING, TRAILING

KNOWLEDGE_FILE = Path(__file__).with_name("stops.json.gz")
ABBREVIATED = frozenset(("leading", "trailing", "citing", "dotted", "abbreviation"))  # kinds
_LISTED = (
    dict.fromkeys(CITING, "citing") | dict.fromkeys(TRAILING, "trailing") | dict.fromkeys(LEADING, "leading")
)
_LISTED_IN_CAPITALS = {word.upper(): "citing" for word in _LISTED}
_DOTTED = re.compile(r"(?:[^\W\d_]{1,4}\.)*[^\W\d_]\.[^\W\d_]{1,4}|(?:[A-Z][a-z]{0,4}\.)+[A-Z][a-z]{0,4}")
_ROMAN = re.compile(r"[IVX]{2,6}|[ivx]{2,6}")
_VOWEL = re.compile(r"[aeiouy]")


@dataclass
class Knowledge:
    # In lower case. How surely a capital on the word marks a sentence's start, from "name" to "opener".
    # A plus is added for a word that is most often in lower case.
    capitals: dict[str, str] = field(default_factory=dict)
    # As typed. "abbreviation", or "sometimes" if it is also a word.
    stopped: dict[str, str] = field(default_factory=dict)
    speech: frozenset[str] = frozenset()  # verbs that say who spoke
    weights: dict[str, float] = field(default_factory=dict)  # of the features of a sentence's end

    def kind_before(self, word: str) -> str:
        """The kind of a word that has a stop after it."""
        if kind := _LISTED.get(word) or word.isupper() and len(word) > 2 and _LISTED_IN_CAPITALS.get(word):
            return kind
        if not word.isalpha():
            if "@" in word[1:] or "://" in word:
                return "address"
            if word.isascii() and "." in word and _DOTTED.fullmatch(word.rpartition("-")[2]):
                return "dotted"
            return "number" if word[-1:].isdigit() else "mixed" if word[-1:].isalpha() else word[-1:]
        if len(word) == 1:
            return "I" if word == "I" else "letter" if word.islower() else "initial"
        lower = word.lower()
        if lower in NUMBERING:
            return "numbering"
        if kind := self.stopped.get(word):
            return kind
        case = "lower" if word.islower() else "upper" if word.isupper() else "title"
        if _ROMAN.fullmatch(word):
            return "roman"
        if lower in self.capitals or not word.isascii():
            return f"{case} word"
        return f"{case} {'long' if len(word) > 5 else 'short' if _VOWEL.search(lower) else 'consonants'}"

    def kind_after(self, word: str) -> str:
        """The kind of a word that might begin a sentence."""
        if not word.isalnum() and ("://" in word or word.count("/") == 2):
            return "date" if word[0].isdigit() else "address"
        if not word[:1].isalpha():
            return "number" if word[:1].isdigit() else word[:1]
        if word[0].islower():
            return "lower" if word.islower() else "camel"
        if len(word) == 1:
            return word if word in "AI" else "initial"
        if word in LEADING:
            return "title"
        if word.isupper():
            return f"upper {self.capitals.get(word.lower(), '').startswith('opener')}"
        return self.capitals.get(word.lower(), "unknown")

    def save(self) -> None:
        def grouped(kinds: dict[str, str]) -> dict[str, str]:
            return {
                kind: " ".join(sorted(w for w in kinds if kinds[w] == kind))
                for kind in sorted({*kinds.values()})
            }

        state = {"capitals": grouped(self.capitals), "stopped": grouped(self.stopped)}
        text = json.dumps(state | {"speech": sorted(self.speech), "weights": self.weights})
        KNOWLEDGE_FILE.write_bytes(gzip.compress(text.encode(), mtime=0))


@cache
def knowledge() -> Knowledge:
    state = json.loads(gzip.decompress(KNOWLEDGE_FILE.read_bytes()))
    capitals, stopped = (
        {word: kind for kind, words in state[table].items() for word in words.split()}
        for table in ("capitals", "stopped")
    )
    return Knowledge(capitals, stopped, frozenset(state["speech"]), state["weights"])
