"""Dynamic programs over unlabelled binary trees, in which a tree scores the sum of its spans' scores.

A chart is (n + 1, n + 1), and the span words[i:j] is cell [i, j].
"""

import math

import numpy as np

from rerank.base.kernels import in_place, inlined, kernel
from rerank.base.lanes import LANES, load, spread, store, total
from rerank.neural.curves import NEGLIGIBLE, falling_exp

UNREACHED = 1e-9  # a span less likely than this passes nothing down to its children
LEAST_SHARE = math.exp(-16)  # nor does a split with less than this share of its span


def span_marginals(potentials: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each span's probability. potentials: float32, a chart for each sentence. lengths: int32."""
    marginals = np.zeros(potentials.shape, np.float32)
    shares = np.empty(potentials.shape[1] + LANES, np.float32)
    _marginals(potentials, lengths, np.empty(potentials.shape[1:]), shares, marginals)
    return marginals


@inlined
def _split_shares(inside: np.ndarray, i: int, j: int, whole: float, shares: np.ndarray) -> float:
    """Fill `shares` with exp(the score of each split of a span - whole), and return their sum."""
    for split in range(np.uint64(j - i - 1)):
        k = np.uint64(i + 1) + split
        shares[split] = inside[i, k] + inside[j, k] - whole
    store(shares, j - i - 1, spread(NEGLIGIBLE))
    sums = spread(0)
    for lane in range(0, j - i - 1, LANES):
        some = falling_exp(load(shares, lane))
        store(shares, lane, some)
        sums = sums + some
    return total(sums)


@in_place
def _marginals(
    potentials: np.ndarray, lengths: np.ndarray, inside: np.ndarray, shares: np.ndarray, marginals: np.ndarray
) -> None:
    """`shares` is scratch. So is `inside`, which is symmetric so that both children are read along a row."""
    for sentence in range(len(lengths)):
        n, potential, marginal = lengths[sentence], potentials[sentence], marginals[sentence]
        for i in range(n):
            inside[i, i + 1] = inside[i + 1, i] = potential[i, i + 1]
        for width in range(2, n + 1):
            for i in range(n - width + 1):
                j, best = i + width, -np.inf
                for k in range(np.uint64(i + 1), np.uint64(j)):
                    best = max(best, inside[i, k] + inside[j, k])
                all_splits = best + math.log(_split_shares(inside, i, j, best, shares))
                inside[i, j] = inside[j, i] = potential[i, j] + all_splits
        marginal[0, n] = 1
        for width in range(n, 1, -1):
            for i in range(n - width + 1):
                j = i + width
                if marginal[i, j] > UNREACHED:
                    _split_shares(inside, i, j, inside[i, j] - potential[i, j], shares)
                    for k in range(i + 1, j):
                        share = marginal[i, j] * shares[k - i - 1] * (shares[k - i - 1] > LEAST_SHARE)
                        marginal[i, k] += share
                        marginal[k, j] += share


def open_spans(
    potentials: np.ndarray, marginals: np.ndarray, first_word: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each word, each whole sentence, and the spans whose marginal reaches their sentence's threshold.

    Returns int32 (m, 2) spans, counting words through the batch; their bounds by sentence; and float32
    (2, m): their marginals and potentials. A sentence's spans are sorted by width and then by start.
    """
    most = int(first_word[-1]) * potentials.shape[1] // 2
    spans, scores, first_span = np.empty((most, 2), np.int32), np.empty((2, most), np.float32), first_word * 0
    _open_spans(potentials, marginals, first_word, thresholds, spans, first_span, scores)
    return spans[: first_span[-1]], first_span, scores[:, : first_span[-1]]


@in_place
def _open_spans(
    potentials: np.ndarray,
    marginals: np.ndarray,
    first_word: np.ndarray,
    thresholds: np.ndarray,
    spans: np.ndarray,
    first_span: np.ndarray,
    scores: np.ndarray,
) -> None:
    count = 0
    for sentence in range(len(thresholds)):
        first, n = first_word[sentence], first_word[sentence + 1] - first_word[sentence]
        for width in range(1, n + 1):
            for i in range(n - width + 1):
                marginal = marginals[sentence, i, i + width]
                if marginal >= thresholds[sentence] or width == 1 or width == n:
                    spans[count, 0], spans[count, 1] = first + i, first + i + width
                    scores[0, count] = marginal if marginal < 1 else 1
                    scores[1, count] = potentials[sentence, i, i + width]
                    count += 1
        first_span[sentence + 1] = count


@kernel
def best_spans(spans: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Rows of `spans` that make the best binary tree, in preorder; none if they hold no tree.

    spans: int32 (m, 2) as `open_spans` gives them for one sentence.  scores: float32 (m,).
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
