"""The data that every learner takes: candidate rows, in groups of any size."""

from functools import cached_property

import numpy as np

from rerank.learn.passes import Arrays, Csr, part_ranges, row_scores
from rerank.learn.sparse import Sparse, divides


class Groups:
    """The rows of [uses @ features | dense], of which group g has bounds[g]:bounds[g + 1].

    features: parts x sparse features. Without `uses`, each row is its own part.
    uses: rows x parts. Rows that share a bundle of features then share the work on it, provided that each
        group's parts lie together.
    dense: (rows, d) real scores in any units. Learners rescale them and barely penalise them.
    best: which rows are right answers. A group may have several.
    cost: added to each row's score during training, so that bad rows must lose by a wider margin.

    A linear model is one vector of weights: the sparse features', then the dense columns'.
    """

    def __init__(
        self,
        features: Sparse,
        bounds: np.ndarray,
        best: np.ndarray | None = None,
        uses: Sparse | None = None,
        dense: np.ndarray | None = None,
        cost: np.ndarray | None = None,
    ) -> None:
        self.features = features
        self.uses = Sparse.identity(len(features)) if uses is None else uses
        rows = len(self.uses)
        self.bounds = np.array(bounds, dtype=np.int64)
        self.best = np.zeros(rows, dtype=bool) if best is None else np.array(best, dtype=bool)
        self.dense = np.zeros((rows, 0)) if dense is None else np.array(dense, dtype=np.float64, order="C")
        self.cost = np.zeros(rows) if cost is None else np.array(cost, dtype=np.float64)
        if self.uses.columns != len(features):
            raise ValueError(f"uses has {self.uses.columns} columns, but there are {len(features)} parts")
        if not divides(self.bounds, rows) or not self.sizes.all():
            raise ValueError(f"bounds must rise from 0 to the {rows} rows, with no empty group")
        if not self.best.shape == self.cost.shape == self.dense.shape[:-1] == (rows,):
            raise ValueError(f"best, cost and dense must each have {rows} rows")
        if not all(np.isfinite(x.sum()) for x in (self.dense, self.cost, features.data, self.uses.data)):
            raise ValueError("features, scores and costs must be finite")
        self.width = features.columns + self.dense.shape[1]
        uses_csr = _csr(self.uses)
        parts = part_ranges(uses_csr, self.bounds)
        self.arrays = Arrays(_csr(features), uses_csr, self.dense, self.bounds, parts, self.best, self.cost)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """Each row's score under a linear model."""
        if np.shape(weights) != (self.width,):
            raise ValueError(f"expected {self.width} weights, not an array of shape {np.shape(weights)}")
        return row_scores(self.arrays, np.ascontiguousarray(weights, dtype=np.float64))

    def winners(self, scores: np.ndarray) -> np.ndarray:
        """Each group's first row with its highest score."""
        tops = np.flatnonzero(scores == self._over_group(np.maximum, scores))
        return tops[np.searchsorted(tops, self.bounds[:-1])]

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The softmax within each group."""
        mass = np.exp(scores - self._over_group(np.maximum, scores))
        return mass / self._over_group(np.add, mass)

    def accuracy(self, scores: np.ndarray) -> float:
        """The share of groups won by a best row."""
        return float(self.best[self.winners(scores)].mean())

    @cached_property
    def informative(self) -> np.ndarray:
        """The groups with both a best row and another. The rest teach nothing."""
        counts = np.add.reduceat(self.best.astype(np.int64), self.bounds[:-1])
        return np.flatnonzero((counts > 0) & (counts < self.sizes))

    @cached_property
    def centred(self) -> np.ndarray:
        """The dense columns less their mean in each group, which changes no probability."""
        shifted = self.dense - self.dense[np.repeat(self.bounds[:-1], self.sizes)]  # constants become 0
        return shifted - self._over_group(np.add, shifted) / np.repeat(self.sizes, self.sizes)[:, None]

    @cached_property
    def spread(self) -> np.ndarray:
        """Each dense column's standard deviation within groups, or 1 if it has none."""
        spread = np.sqrt((self.centred**2).sum(axis=0) / max(len(self.centred), 1))
        return np.where(spread > 0, spread, 1.0)

    def standardised(self) -> tuple[Arrays, np.ndarray]:
        """Arrays with dense columns of unit spread, and what to divide the weights fitted to them by."""
        units = np.concatenate((np.ones(self.features.columns), self.spread))
        return self.arrays._replace(dense=self.centred / self.spread), units

    def _over_group(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        """For each row, `values` reduced over its group."""
        return np.repeat(operation.reduceat(values, self.bounds[:-1]), self.sizes, axis=0)


def _csr(matrix: Sparse) -> Csr:
    # Unsigned indices spare the kernels a test for negative ones.
    return matrix.indptr, matrix.indices.view(np.uint32), matrix.data
