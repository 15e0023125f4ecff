"""A sentence as the user wrote it."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.base.word_tables import Memo
from rerank.text.spelling import Span

LONGEST_LINE = 1_000_000  # characters, of anything that is given as one sentence
_TREES = re.compile(r'\(\s*[A-Z\d]*\s*\(\s*[A-Z]+\b|\((ROOT|TOP|S1)$|\{"(id|file|line|sentence)": ')
_shared_spans = Memo(lambda span: span)  # or they would be a quarter of a kept result


@dataclass(frozen=True, slots=True)
class Sentence:
    tokens: list[str]  # the user's own characters
    offsets: list[Span]  # where each token lies in the line or the text, in code points
    tags: dict[int, str] | None = None  # token position -> the tag that the user gave it
    id: str | None = None
    text: str | None = None  # as typed, from the first token on; None if only the tokens were given
    file: str | None = None  # None for standard input, and for what no file holds
    number: int | None = None  # in its document, from 1
    line: int | None = None  # of the JSON object that is its document
    meta: dict[str, Any] | None = None  # that object's other fields

    @classmethod
    def of(cls, tokens: Iterable[str], id: str | None = None) -> "Sentence":
        """For tokens that came without their text: offsets are those of `" ".join(tokens)`."""
        tokens = list(tokens)
        if not all(map(isinstance, tokens, repeat(str))):
            position, token = next(each for each in enumerate(tokens) if not isinstance(each[1], str))
            raise InputError(f"token {position} is {repr(token)[:40]}, but a token must be a string")
        offsets, end = [], -1
        for size in map(len, tokens):
            offsets.append(_shared_spans[end + 1, end := end + 1 + size])
        return cls(tokens, offsets, id=id)

    def placed(
        self, path: PathLike, number: int, line: int | None = None, meta: dict[str, Any] | None = None
    ) -> "Sentence":
        file = None if path == "-" else os.fsencode(path).decode(errors="backslashreplace")
        return Sentence(self.tokens, self.offsets, self.tags, self.id, self.text, file, number, line, meta)

    @property
    def typed(self) -> str:
        if self.text is not None:
            return self.text
        ends = [self.offsets[0][0], *(end for _, end in self.offsets)] if self.tokens else []
        gaps = (" " * (start > end) for (start, _), end in zip(self.offsets, ends, strict=False))
        return "".join(gap + token for gap, token in zip(gaps, self.tokens, strict=True))

    @property
    def opens_trees(self) -> bool:
        """Whether it is the start of a treebank or of our own records, read as text."""
        return bool(_TREES.match(self.typed))

    def between(self, start: int, end: int) -> str:
        """The text between two offsets."""
        if self.text is None:
            first, last = bisect_left(self.offsets, (start,)), bisect_left(self.offsets, (end,))
            return Sentence(self.tokens[first:last], self.offsets[first:last]).typed
        return self.text[start - self.offsets[0][0] : end - self.offsets[0][0]]
