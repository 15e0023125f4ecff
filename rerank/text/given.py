"""The sentences that programs hand us: strings, lists of tokens, and the gaps in a table's column."""

import math
import re
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

from rerank.base.errors import InputError
from rerank.text.sentence import LONGEST_LINE, Sentence
from rerank.text.tokeniser import Tokeniser

LONGEST_NAME = 4  # words, in one token
_STOPPED = re.compile(
    r"""(?:\w[?!]+|(?:^\w|\s(?![A-Z]))\w{3,}\.)["'”’)]*$"""
)  # but not Acme Inc. or Li et al.


class TooLong(InputError):
    def __init__(self) -> None:
        super().__init__(f"a sentence may have at most {LONGEST_LINE:,} characters")


def is_missing(value: object) -> bool:
    """None, NaN, or pandas's NA or NaT."""
    is_nan = isinstance(value, Real) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def is_ordered_collection(value: object) -> bool:
    """A table is not one, since it would give the names of its columns."""
    unfit = isinstance(value, str | bytes | bytearray | Mapping | Set) or hasattr(value, "columns")
    unfit |= getattr(value, "ndim", 1) == 0
    return not unfit and (
        isinstance(value, Iterable) or hasattr(value, "__len__") and hasattr(value, "__getitem__")
    )


def as_sentence(given: Any, tokeniser: Tokeniser) -> Sentence:
    if isinstance(given, Sentence):
        return given
    if isinstance(given, str):
        if len(given) > LONGEST_LINE:
            raise TooLong
        return tokeniser.sentence(given)
    if is_missing(given):
        return Sentence([], [])
    if not is_ordered_collection(given):
        raise InputError(f"a sentence is a string or a list of tokens, not {type(given).__name__}")
    sentence = Sentence.of(given)
    if sentence.tokens and sentence.offsets[-1][1] > LONGEST_LINE:
        raise TooLong
    _check_not_sentences(sentence.tokens)
    return sentence


def _check_not_sentences(tokens: list[str]) -> None:
    """A token may hold spaces, as `New York` does, so one or two such among plain tokens prove nothing."""
    if " " not in "".join(tokens):
        return
    spaced = {place: token.split() for place, token in enumerate(tokens) if " " in token.strip()}
    stopped = sum(bool(_STOPPED.search(token)) for token in tokens if " " not in token.strip())
    if 2 * (len(spaced) + stopped) < len(tokens):
        return
    for place, words in spaced.items():
        is_prose = words[0][0].isupper() and words[-1].islower() and len(spaced) == len(tokens)
        if _STOPPED.search(tokens[place]) or is_prose or len(words) > LONGEST_NAME:
            raise InputError(
                f"token {place} is {tokens[place][:40]!r}, which looks like a whole sentence: "
                "give one sentence's tokens, or use parse_many for several sentences"
            )
