"""Dynamic programs over unlabelled binary trees, in which a tree scores the sum of its spans' scores.

A chart is (n + 1, n + 1), and the span words[i:j] is cell [i, j].
"""

import numpy as np

from rerank.base.kernels import kernel

NEGLIGIBLE = -16.0  # a log ratio past which float32 cannot tell the sum from its larger term
UNREACHED = 1e-9  # a span less likely than this passes nothing down to its children


@kernel
def span_marginals(potential: np.ndarray, n: int, marginal: np.ndarray) -> float:
    """Add each span's probability to `marginal`, and return the log of the sum over trees of exp(score).

    potential, marginal: float32 charts of n words or more.
    """
    inside = np.empty((n + 1, n + 1))  # symmetric, so that both children are read along a row
    for i in range(n - 1, -1, -1):
        inside[i, i + 1] = inside[i + 1, i] = potential[i, i + 1]
        for j in range(i + 2, n + 1):
            best = -np.inf
            for k in range(i + 1, j):
                best = max(best, inside[i, k] + inside[j, k])
            total = 0.0
            for k in range(i + 1, j):
                gap = inside[i, k] + inside[j, k] - best
                if gap > NEGLIGIBLE:
                    total += np.exp(gap)
            inside[i, j] = inside[j, i] = potential[i, j] + best + np.log(total)
    marginal[0, n] = 1
    for i in range(n):
        for j in range(n, i + 1, -1):
            if marginal[i, j] > UNREACHED:
                all_splits = inside[i, j] - potential[i, j]
                for k in range(i + 1, j):
                    gap = inside[i, k] + inside[j, k] - all_splits
                    if gap > NEGLIGIBLE:
                        share = marginal[i, j] * np.exp(gap)
                        marginal[i, k] += share
                        marginal[k, j] += share
    return inside[0, n]


@kernel
def open_spans(
    potential: np.ndarray, marginal: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return int32 (m, 2) spans by width then start, and float32 (2, m): their potentials and marginals."""
    n = len(potential) - 1
    spans = np.empty((n * (n + 1) // 2, 2), np.int32)
    scores = np.empty((2, len(spans)), np.float32)
    count = 0
    for width in range(1, n + 1):
        for i in range(n - width + 1):
            j = i + width
            if marginal[i, j] >= threshold or width == 1 or width == n:
                spans[count, 0], spans[count, 1] = i, j
                scores[0, count], scores[1, count] = potential[i, j], min(marginal[i, j], 1)
                count += 1
    return spans[:count], scores[:, :count]


@kernel
def best_spans(spans: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Rows of `spans` that make the best binary tree, in preorder; none if they hold no tree.

    spans: int32 (m, 2) as `open_spans` gives them.  scores: float32 (m,).
    """
    n = spans[-1, 1]
    best = np.full((n + 1, n + 1), -np.inf)
    row_of = np.empty((n + 1, n + 1), np.int32)
    split = np.empty(len(spans), np.int32)
    for row in range(len(spans)):
        i, j = spans[row, 0], spans[row, 1]
        children = 0.0 if j == i + 1 else -np.inf
        for k in range(i + 1, j):
            if best[i, k] + best[k, j] > children:
                children, split[row] = best[i, k] + best[k, j], k
        best[i, j], row_of[i, j] = children + scores[row], row
    rows = np.empty(2 * n - 1 if best[0, n] > -np.inf else 0, np.int32)
    if len(rows):
        rows[0] = len(spans) - 1
    for place in range(len(rows)):
        i, j = spans[rows[place], 0], spans[rows[place], 1]
        if j > i + 1:
            k = split[rows[place]]
            rows[place + 1], rows[place + 2 * (k - i)] = row_of[i, k], row_of[k, j]
    return rows
