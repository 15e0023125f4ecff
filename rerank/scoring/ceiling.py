"""Oracle scores: what a perfect reranker would get from the first n candidates of each list."""

from collections.abc import Collection, Iterable
from itertools import count, takewhile
from typing import Any

import numpy as np

from rerank.scoring.brackets import candidate_counts, f1, label_set
from rerank.scoring.pairing import pair_lists
from rerank.scoring.scores import Scores
from rerank.trees.flat import FlatTree, NBest


class Curve(dict[int, Scores]):
    """n -> scores, for n = 1, 2, 5, 10, 25, 50, ... and the longest list. A larger n has the same scores."""

    def __missing__(self, n: int) -> Scores:
        if n < max(self):
            raise KeyError(n)
        return self[max(self)]


class ListCounts:
    """The bracket counts of every candidate of every list. The trees themselves are not kept."""

    def __init__(self, ignore: Collection[str] = ()) -> None:
        self._ignore = label_set(ignore)
        self._counts: list[np.ndarray] = []
        self._parsed: list[bool] = []

    def add(self, gold: FlatTree, nbest: NBest | None) -> int:
        """Returns the rank of the best candidate."""
        counts = candidate_counts(gold, nbest or NBest.of([gold]), self._ignore)
        self._counts.append(counts if nbest else counts * [0, 1, 0])  # no list: nothing found, all missed
        self._parsed.append(bool(nbest))
        return int(_quality(counts).argmax())

    def curve(self) -> Curve:
        longest = max(map(len, self._counts), default=1)
        steps = (step * 10**power // 10 for power in count() for step in (10, 25, 50))
        sizes = [*takewhile(lambda n: n < longest, steps), longest]
        picked = np.zeros((len(sizes), len(self._counts), 3), np.int64)
        for sentence, counts in enumerate(self._counts):
            quality = _quality(counts)
            picked[:, sentence] = counts[[quality[:n].argmax() for n in sizes]]
        parsed = np.array(self._parsed, bool)
        return Curve({n: Scores(counts, parsed) for n, counts in zip(sizes, picked, strict=True)})


def _quality(counts: np.ndarray) -> np.ndarray:
    """Where the gold tree has no brackets F1 is always 0, and the candidate with none is the best."""
    return f1(counts) + (counts[:, 1] + counts[:, 2] == 0)


def oracle(gold: Any, lists: Iterable[Any], ignore: Collection[str] = ()) -> Curve:
    """For each n, the scores of the candidates with the best sentence F1 among the first n of their lists.

    `gold` is as for `evaluate`. A list is a parser's result, or a sequence of trees or parses.
    """
    counts = ListCounts(ignore)
    for tree, nbest in pair_lists(gold, lists):
        counts.add(tree, nbest)
    return counts.curve()
