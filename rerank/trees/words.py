"""Whether two trees are over the same words."""

import re
import unicodedata
from collections.abc import Sequence

from rerank.base.characters import printable, without_penn_escapes

_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"})
_SPACE = re.compile(r"\s")


def difference(found: Sequence[str], expected: Sequence[str]) -> str | None:
    """The first difference, in words, or None. A bracket, slash or space equals its escape."""
    if found == expected:
        return None
    for number, (word, other) in enumerate(zip(found, expected, strict=False), 1):
        if word != other and _escaped(word) != _escaped(other):
            return f"word {number} is {word[:40]!r}, not {other[:40]!r}"
    return None if len(found) == len(expected) else f"it has {len(found)} words, not {len(expected)}"


def _escaped(word: str) -> str:
    word = without_penn_escapes(unicodedata.normalize("NFC", word))
    return printable(_SPACE.sub("_", word)).translate(_ESCAPES)
