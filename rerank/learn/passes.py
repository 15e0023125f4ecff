"""The kernels of the linear learners. All are made of one step forward and one step back over a group."""

from typing import NamedTuple

import numpy as np

from rerank.base.kernels import inlined, kernel

Csr = tuple[np.ndarray, np.ndarray, np.ndarray]  # int64 indptr, uint32 indices, float32 data


class Arrays(NamedTuple):
    """A `Groups` as kernels see it. The row matrix is [uses @ features | dense]."""

    features: Csr  # parts x sparse features
    uses: Csr  # rows x parts
    dense: np.ndarray  # float64 (rows, d)
    bounds: np.ndarray  # int64 (groups + 1,)
    parts: np.ndarray  # int64 (groups, 2): the range of parts that a group's rows use
    best: np.ndarray  # bool (rows,)
    cost: np.ndarray  # float64 (rows,)


@inlined
def _multiply(matrix: Csr, first: int, last: int, vector: np.ndarray, product: np.ndarray) -> None:
    """product[first:last] = matrix[first:last] @ vector"""
    indptr, indices, data = matrix
    for row in range(np.uint64(first), np.uint64(last)):
        total = 0.0
        for k in range(np.uint64(indptr[row]), np.uint64(indptr[row + np.uint64(1)])):
            total += data[k] * vector[indices[k]]
        product[row] = total


@inlined
def _add_transposed(
    matrix: Csr, first: int, last: int, times: float, vector: np.ndarray, total: np.ndarray
) -> None:
    """total += times * vector[first:last] @ matrix[first:last]"""
    indptr, indices, data = matrix
    for row in range(np.uint64(first), np.uint64(last)):
        factor = times * vector[row]
        if factor != 0.0:
            for k in range(np.uint64(indptr[row]), np.uint64(indptr[row + np.uint64(1)])):
                total[indices[k]] += factor * data[k]


@kernel
def _scratch(arrays: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Room for a number for each part and for each row."""
    return np.empty(len(arrays.features[0])), np.empty(len(arrays.dense))


@inlined
def _forward(
    arrays: Arrays, group: int, weights: np.ndarray, by_part: np.ndarray, by_row: np.ndarray
) -> None:
    """by_row = X @ weights, over one group's rows."""
    features, uses, dense = arrays.features, arrays.uses, arrays.dense
    first_dense = len(weights) - dense.shape[1]
    _multiply(features, arrays.parts[group, 0], arrays.parts[group, 1], weights, by_part)
    _multiply(uses, arrays.bounds[group], arrays.bounds[group + 1], by_part, by_row)
    for row in range(arrays.bounds[group], arrays.bounds[group + 1]):
        for column in range(dense.shape[1]):
            by_row[row] += dense[row, column] * weights[first_dense + column]


@inlined
def _backward(
    arrays: Arrays, group: int, times: float, by_row: np.ndarray, by_part: np.ndarray, total: np.ndarray
) -> None:
    """total += times * X.T @ by_row, over one group's rows."""
    features, uses, dense = arrays.features, arrays.uses, arrays.dense
    first_dense = len(total) - dense.shape[1]
    for part in range(arrays.parts[group, 0], arrays.parts[group, 1]):
        by_part[part] = 0.0
    for row in range(arrays.bounds[group], arrays.bounds[group + 1]):
        for column in range(dense.shape[1]):
            total[first_dense + column] += times * by_row[row] * dense[row, column]
    _add_transposed(uses, arrays.bounds[group], arrays.bounds[group + 1], times, by_row, by_part)
    _add_transposed(features, arrays.parts[group, 0], arrays.parts[group, 1], 1.0, by_part, total)


@kernel
def log_loss(scores: np.ndarray, best: np.ndarray, cost: np.ndarray) -> float:
    """Minus the log of the best rows' summed probability. Overwrites `scores` with the loss's derivatives."""
    top = top_best = -np.inf
    for row in range(len(scores)):
        scores[row] += cost[row]
        top = max(top, scores[row])
        if best[row]:
            top_best = max(top_best, scores[row])
    mass = mass_best = 0.0
    for row in range(len(scores)):
        mass += np.exp(scores[row] - top)
        if best[row]:
            mass_best += np.exp(scores[row] - top_best)
    for row in range(len(scores)):
        target = np.exp(scores[row] - top_best) / mass_best if best[row] else 0.0
        scores[row] = np.exp(scores[row] - top) / mass - target
    return top - top_best + np.log(mass / mass_best)


@kernel
def part_ranges(uses: Csr, bounds: np.ndarray) -> np.ndarray:
    indptr, indices, _ = uses
    ranges = np.zeros((len(bounds) - 1, 2), dtype=np.int64)
    for group in range(len(ranges)):
        first, last = 1 << 32, 0
        for k in range(indptr[bounds[group]], indptr[bounds[group + 1]]):
            first, last = min(first, indices[k]), max(last, indices[k] + 1)
        ranges[group, 0], ranges[group, 1] = min(first, last), last
    return ranges


@kernel
def row_scores(arrays: Arrays, weights: np.ndarray) -> np.ndarray:
    by_part, by_row = _scratch(arrays)
    for group in range(len(arrays.parts)):
        _forward(arrays, group, weights, by_part, by_row)
    return by_row


@kernel
def add_gradient(arrays: Arrays, groups: np.ndarray, weights: np.ndarray, gradient: np.ndarray) -> float:
    """Return the summed log loss of `groups`, and add its gradient to `gradient`."""
    by_part, by_row = _scratch(arrays)
    loss = 0.0
    for group in groups:
        first, last = arrays.bounds[group], arrays.bounds[group + 1]
        _forward(arrays, group, weights, by_part, by_row)
        loss += log_loss(by_row[first:last], arrays.best[first:last], arrays.cost[first:last])
        _backward(arrays, group, 1.0, by_row, by_part, gradient)
    return loss


@kernel
def add_squares(features: Csr, total: np.ndarray) -> None:
    """Add each column's sum of squares to `total`."""
    _, indices, data = features
    for k in range(len(indices)):
        total[indices[k]] += data[k] * data[k]


@inlined
def _shrink(weights: np.ndarray, paid: np.ndarray, column: int, due: float) -> None:
    """Move a weight towards zero, never past it, by as much of the L1 penalty as it has not yet paid."""
    before = weights[column]
    if before > 0.0:
        weights[column] = max(0.0, before - (due + paid[column]))
    elif before < 0.0:
        weights[column] = min(0.0, before + (due - paid[column]))
    paid[column] += weights[column] - before


@kernel
def sgd_steps(
    arrays: Arrays, groups: np.ndarray, rates: np.ndarray, l1: np.ndarray, weights: np.ndarray
) -> None:
    """A gradient step for each of `groups`. l1: each sparse weight's penalty for one step at rate 1."""
    by_part, by_row = _scratch(arrays)
    indptr, indices, _ = arrays.features
    paid = np.zeros(len(l1))
    elapsed = 0.0
    for step in range(len(groups)):
        group = groups[step]
        first, last = arrays.bounds[group], arrays.bounds[group + 1]
        _forward(arrays, group, weights, by_part, by_row)
        log_loss(by_row[first:last], arrays.best[first:last], arrays.cost[first:last])
        _backward(arrays, group, -rates[step], by_row, by_part, weights)
        elapsed += rates[step]
        for k in range(indptr[arrays.parts[group, 0]], indptr[arrays.parts[group, 1]]):
            _shrink(weights, paid, indices[k], elapsed * l1[indices[k]])
    for column in range(len(l1)):
        _shrink(weights, paid, column, elapsed * l1[column])


@kernel
def perceptron_steps(
    arrays: Arrays, groups: np.ndarray, seen: int, weights: np.ndarray, dated: np.ndarray
) -> None:
    """A perceptron step for each of `groups`. `dated` sums each update times the steps taken before it."""
    by_part, by_row = _scratch(arrays)
    for step in range(len(groups)):
        group = groups[step]
        _forward(arrays, group, weights, by_part, by_row)
        right = wrong = 0
        right_score = wrong_score = -np.inf
        for row in range(arrays.bounds[group], arrays.bounds[group + 1]):
            score = by_row[row] + arrays.cost[row]
            by_row[row] = 0.0
            if arrays.best[row] and score >= right_score:
                right, right_score = row, score
            if not arrays.best[row] and score >= wrong_score:
                wrong, wrong_score = row, score
        if wrong_score >= right_score:
            by_row[right], by_row[wrong] = 1.0, -1.0
            _backward(arrays, group, 1.0, by_row, by_part, weights)
            _backward(arrays, group, float(seen + step), by_row, by_part, dated)
