"""From a feature's hash to its column."""

from typing import Any

import numpy as np

from rerank.base.kernels import in_place
from rerank.base.lanes import prefetch
from rerank.features.extraction import Parts

_LAST_KEY = 2**32 - 1
_PROBES = 3  # keys that are compared without a branch
_AHEAD = 24


class FeatureIndex:
    """The sorted top halves of the known hashes. A feature's column is its key's position.

    An unknown feature is taken for a known one with a chance of len(index) in 2**32, which moves a score
    by one small weight.
    """

    def __init__(self, keys: np.ndarray) -> None:
        if not (keys.dtype == np.uint32 and keys.ndim == 1 and (keys[1:] > keys[:-1]).all()):
            raise ValueError("the feature index must hold rising 32-bit keys")
        self._keys = np.concatenate((keys, np.full(_PROBES + 1, _LAST_KEY, np.uint32)))
        self._shift = 32 - max(len(keys), 2).bit_length() + 1
        self._starts = np.zeros((1 << (32 - self._shift)) + 1, np.uint32)
        np.cumsum(np.bincount(keys >> self._shift, minlength=len(self._starts) - 1), out=self._starts[1:])

    @classmethod
    def of(cls, hashes: np.ndarray) -> "FeatureIndex":
        return cls(np.unique((hashes >> 32).astype(np.uint32)))

    def __len__(self) -> int:
        return len(self._keys) - _PROBES - 1

    @property
    def keys(self) -> np.ndarray:
        return self._keys[: len(self)]

    def columns(self, hashes: np.ndarray) -> np.ndarray:
        """uint32: each hash's column, or len(self) if it has none."""
        columns = np.empty(len(hashes), np.uint32)
        _look_up(hashes, self._keys, self._starts, self._shift, columns)
        return columns

    def totals(self, parts: Parts, weights: np.ndarray, candidates: int) -> np.ndarray:
        """Each candidate's summed weights. weights: float32 (len(self) + 1,), the last being 0."""
        by_part, totals = np.empty(len(parts.sites)), np.zeros(candidates)
        _add_up(weights, self.columns(parts.hashes), parts.values, parts.bounds, parts.uses, by_part, totals)
        return totals

    def matrix(self, parts: Parts, candidates: int) -> Any:
        """SciPy CSR (candidates, len(self)) of feature values."""
        from scipy.sparse import csr_matrix

        count = len(parts.sites)
        uses = csr_matrix((np.ones(len(parts.uses)), tuple(parts.uses.T)), (candidates, count))
        bundles = csr_matrix((parts.values, self.columns(parts.hashes), parts.bounds), (count, len(self) + 1))
        return (uses @ bundles)[:, : len(self)]


@in_place
def _look_up(
    hashes: np.ndarray, keys: np.ndarray, starts: np.ndarray, shift: int, columns: np.ndarray
) -> None:
    """Memory is asked for some firings ahead, so that the cache misses overlap."""
    unknown = len(keys) - _PROBES - 1
    for firing in range(len(hashes)):
        columns[firing] = starts[np.uint32(hashes[firing] >> 32) >> shift]
    for firing in range(len(hashes)):
        prefetch(keys, columns[firing + _AHEAD if firing + _AHEAD < len(hashes) else firing])
        key, start = np.uint32(hashes[firing] >> 32), np.int64(columns[firing])
        column = start + (keys[start] < key) + (keys[start + 1] < key) + (keys[start + 2] < key)
        while keys[column] < key:
            column += 1
        columns[firing] = column + (keys[column] != key) * (unknown - column)


@in_place
def _add_up(
    weights: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    bounds: np.ndarray,
    uses: np.ndarray,
    by_part: np.ndarray,
    totals: np.ndarray,
) -> None:
    for part in range(len(by_part)):
        total = 0.0
        for firing in range(bounds[part], bounds[part + 1]):
            prefetch(weights, columns[firing + _AHEAD if firing + _AHEAD < len(columns) else firing])
            total += weights[columns[firing]] * values[firing]
        by_part[part] = total
    for use in range(len(uses)):
        totals[np.uint32(uses[use, 0])] += by_part[np.uint32(uses[use, 1])]
