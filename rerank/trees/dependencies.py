"""A sentence's dependencies, as a model gives them and as a treebank has them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

ROOT, UNLABELLED, PUNCTUATION = "root", "dep", "punct"  # relations


class Dependencies(NamedTuple):
    heads: list[int]  # for each node of the tree, its head word
    governors: list[int]  # for each word; -1 for the root
    relations: list[str]
    universal_tags: list[str]  # empty if the model has learned none


@dataclass(frozen=True)
class GoldDependencies:
    words: list[str]
    universal_tags: list[str]
    tags: list[str]  # the treebank's own
    governors: list[int]
    relations: list[str]

    @cached_property
    def depths(self) -> list[int]:
        """Each word's steps to the root. A word in a cycle has more of them than there are words."""
        depths = []
        for word in range(len(self.words)):
            depth = 0
            while word >= 0 and depth <= len(self.words):
                word, depth = self.governors[word], depth + 1
            depths.append(depth)
        return depths

    def head_of(self, start: int, end: int) -> int:
        """The word nearest to the root. Punctuation heads no stretch that has another word."""
        return min(
            range(start, end), key=lambda word: (self.relations[word] == PUNCTUATION, self.depths[word])
        )
