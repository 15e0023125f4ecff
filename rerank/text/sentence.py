"""A sentence as the user wrote it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.text.spelling import Span, spell

LONGEST_LINE = 1_000_000  # characters, of anything that is given as one sentence


@dataclass(frozen=True, slots=True)
class Sentence:
    tokens: list[str]  # the user's own characters
    offsets: list[Span]  # where each token lies in the line or the text, in code points
    tags: dict[int, str] | None = None  # token position -> the tag that the user gave it
    id: str | None = None
    file: str | None = None  # None for standard input, and for what no file holds
    number: int | None = None  # in its file, from 1

    @classmethod
    def of(cls, tokens: Iterable[str], id: str | None = None) -> "Sentence":
        """For tokens that came without their text: offsets are those of `" ".join(tokens)`."""
        tokens = list(tokens)
        offsets, start = [], 0
        for position, token in enumerate(tokens):
            if not isinstance(token, str):
                raise InputError(f"token {position} is {repr(token)[:40]}, but a token must be a string")
            offsets.append((start, start + len(token)))
            start += len(token) + 1
        return cls(tokens, offsets, id=id)

    def placed(self, path: PathLike, number: int) -> "Sentence":
        file = None if path == "-" else os.fspath(path)
        return Sentence(self.tokens, self.offsets, self.tags, self.id, file, number)

    @property
    def words(self) -> list[str]:
        """The tokens in the spelling that models use."""
        return spell(self.tokens, self.offsets)
