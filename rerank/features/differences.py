"""What training needs of a list: the features that tell its candidates apart, and how they do.

Each candidate gets a random number, and the numbers sum to 0. A feature's *signature* is the sum, over
candidates, of that number times the feature's count, modulo 2**64. It is 0 if the feature is the same in all
candidates. Features that rise and fall together, or oppositely, have equal or opposite signatures, and share
one *pattern* over the candidates.
"""

from functools import lru_cache

import numpy as np

from rerank.base.hash_table import hash_table, number_of
from rerank.base.kernels import in_place
from rerank.features.extraction import Parts
from rerank.features.index import FeatureIndex

Csr = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # indptr, indices, data, columns


@lru_cache(maxsize=256)
def _salts(candidates: int) -> np.ndarray:
    salts = np.random.default_rng(0).integers(-(2**63), 2**63, candidates)
    return salts - np.roll(salts, 1)


@in_place
def _sign(
    parts: Parts,
    bits: np.ndarray,
    by_part: np.ndarray,
    table: np.ndarray,
    firsts: np.ndarray,
    signatures: np.ndarray,
) -> None:
    for part in range(len(by_part)):
        for firing in range(parts.bounds[part], parts.bounds[part + 1] * (by_part[part] != 0)):
            firsts[firing] = first = number_of(table, parts.hashes[firing], 0, firing)
            signatures[first] += by_part[part] * (2 * np.int64(bits[firing]) + 1)


def _signatures(parts: Parts, candidates: int) -> tuple[np.ndarray, np.ndarray]:
    """Each firing's first firing of the same feature (-1 in a part that all use), and there its signature."""
    firings, by_part = len(parts.hashes), np.zeros(len(parts.sites), np.int64)
    np.add.at(by_part, parts.uses[:, 1], _salts(candidates)[parts.uses[:, 0]])
    firsts, signatures = np.full(firings, -1, np.int32), np.zeros(firings, np.int64)
    _sign(parts, parts.values.view(np.int32), by_part, hash_table(firings), firsts, signatures)
    return firsts, signatures


def telling_features(parts: Parts, candidates: int) -> np.ndarray:
    """The distinct hashes of the features that are not the same in all candidates."""
    return parts.hashes[_signatures(parts, candidates)[1] != 0]


@in_place
def _fill_patterns(
    pattern_of: np.ndarray, values: np.ndarray, bounds: np.ndarray, uses: np.ndarray, patterns: np.ndarray
) -> None:
    """patterns[candidate, p]: the sum of its firings of pattern p, less what most candidates have."""
    for use in range(len(uses)):
        part = uses[use, 1]
        for firing in range(bounds[part], bounds[part + 1]):
            patterns[uses[use, 0], pattern_of[firing]] += values[firing]
    for pattern in range(patterns.shape[1]):
        usual, lead = patterns[0, pattern], 0
        for candidate in range(len(patterns)):  # Boyer and Moore's majority vote
            if lead == 0:
                usual = patterns[candidate, pattern]
            lead += 1 if patterns[candidate, pattern] == usual else -1
        for candidate in range(len(patterns)):
            patterns[candidate, pattern] -= usual


def factorised(parts: Parts, candidates: int, index: FeatureIndex) -> tuple[Csr, Csr]:
    """(candidates x patterns, patterns x features), whose product is the counts less a constant row."""
    firsts, signatures = _signatures(parts, candidates)
    telling = np.flatnonzero(signatures)
    columns = index.columns(parts.hashes[telling])
    telling, columns = telling[columns < len(index)], columns[columns < len(index)]
    order = np.argsort(np.abs(signatures[telling]), kind="stable")
    telling, columns = telling[order], columns[order]
    starts = np.flatnonzero(np.diff(np.abs(signatures[telling]), prepend=0))
    signs = np.sign(signatures).astype(np.float32)
    features = np.append(starts, len(telling)), columns, signs[telling], len(index)

    # The first feature of each pattern stands for it.
    pattern_of = np.full(len(firsts) + 1, -1, np.int32)
    pattern_of[telling[starts]] = np.arange(len(starts))
    chosen = np.flatnonzero(pattern_of[firsts] >= 0)
    patterns = np.zeros((candidates, len(starts)), np.float32)
    values = parts.values[chosen] * signs[firsts[chosen]]
    _fill_patterns(
        pattern_of[firsts[chosen]], values, np.searchsorted(chosen, parts.bounds), parts.uses, patterns
    )
    cells = np.flatnonzero(patterns != 0)
    indptr = np.searchsorted(cells, np.arange(candidates + 1) * len(starts))
    return (indptr, cells % max(len(starts), 1), patterns.ravel()[cells], len(starts)), features
