"""Keeps the sentences of dev and test sets out of what the shipped models learn from."""

import re
from collections.abc import Iterable, Sequence

SHARED_RUN = 8  # a sentence with so many words in a row from a held-out one may be a version of it


class HeldOut:
    """Blind to case, punctuation, bracket escapes and cut hyphens."""

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        self._whole = set(map(_plain, sentences)) - {()}
        self._runs = {run for words in self._whole for run in _runs(words)}

    def has(self, words: Sequence[str]) -> bool:
        return _plain(words) in self._whole

    def resembles(self, words: Sequence[str]) -> bool:
        return not self._runs.isdisjoint(_runs(_plain(words)))


def _plain(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z\d]+", re.sub("-[LR].B-", "", " ".join(words)).lower()))


def _runs(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """A short sentence is one run."""
    return [words[at : at + SHARED_RUN] for at in range(max(len(words) - SHARED_RUN, 0) + 1)]
