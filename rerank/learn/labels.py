"""Ordinary classification as groups: each example is a group, with a row for each label."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from rerank.learn.groups import Groups
from rerank.learn.sparse import Sparse

Features = Iterable[Hashable]  # those that fire for one example


class LabelEncoder:
    """Gives each pair of a label and a feature seen `min_count` times in `examples` a column."""

    def __init__(self, examples: Iterable[Features], labels: Iterable[Hashable], min_count: int = 1) -> None:
        counts = Counter(feature for example in examples for feature in example)
        frequent = (feature for feature, count in counts.items() if count >= min_count)
        self.features = {feature: number for number, feature in enumerate(frequent)}
        self.labels = list(dict.fromkeys(labels))

    def groups(self, examples: Sequence[Features], answers: Sequence[Hashable] | None = None) -> Groups:
        """Rows follow the order of `self.labels`. Unknown features are dropped."""
        width, numbers = len(self.labels), self.features
        known = [np.array([numbers[x] for x in example if x in numbers], np.int32) for example in examples]
        offsets = np.arange(width, dtype=np.int32)[:, None]
        indices = np.concatenate([offsets[:0, 0], *((row * width + offsets).ravel() for row in known)])
        indptr = np.cumsum([0, *(len(row) for row in known for _ in self.labels)])
        rows = Sparse(indptr, indices, np.ones(len(indices), np.float32), len(numbers) * width)
        best = None if answers is None else np.array([a == label for a in answers for label in self.labels])
        return Groups(rows, np.arange(len(known) + 1) * width, best)
