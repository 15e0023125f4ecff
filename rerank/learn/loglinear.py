"""The conditional log-linear model, fitted in batch.

loss(w) = sum over groups of -log P(a best row | group)  +  sum over j of scale[j] (l2 w[j]^2 + l1 |w[j]|)
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from rerank.learn.groups import Groups
from rerank.learn.lbfgs import dot, minimise
from rerank.learn.passes import Arrays, add_gradient, add_squares

DENSE_L2 = 0.01  # on standardised dense weights: just enough to keep them finite
SHARDS = 4  # fixed, so that sums are taken in the same order for any number of threads
TYPICAL_VARIANCE = 0.05  # of a part's use under the model; only speed depends on it


def fit_loglinear(
    groups: Groups,
    l2: float = 1.0,
    l1: float = 0.0,
    scale: np.ndarray | None = None,
    start: np.ndarray | None = None,
    jobs: int = 1,
    tolerance: float = 1e-4,
) -> np.ndarray:
    """Weights that minimise the loss. scale: each sparse feature's share of the penalties, by default 1."""
    arrays, units = groups.standardised()
    shares = penalty_shares(groups, scale)
    dense = np.ones(groups.dense.shape[1])
    ridge = np.concatenate((l2 * shares, DENSE_L2 * dense))
    lasso = np.concatenate((l1 * shares, 0 * dense))
    squares = np.concatenate((0 * shares, len(groups) * dense))
    add_squares(arrays.features, squares)
    curvature = 2 * ridge + TYPICAL_VARIANCE * (squares + 1)
    first = np.zeros(groups.width) if start is None else start * units
    with ThreadPoolExecutor(jobs) as pool:
        objective = partial(loss_gradient, arrays, groups.informative, ridge, pool)
        return minimise(objective, first, curvature, lasso, tolerance) / units


def loss_gradient(
    arrays: Arrays, chosen: np.ndarray, ridge: np.ndarray, pool: ThreadPoolExecutor, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The log loss of the `chosen` groups plus ridge @ weights^2, and its gradient."""

    def over(shard: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = np.zeros(len(weights))
        return add_gradient(arrays, shard, weights, gradient), gradient

    gradient = 2 * ridge * weights
    loss = dot(gradient, weights) / 2
    for shard_loss, shard_gradient in pool.map(over, np.array_split(chosen, SHARDS)):
        loss += shard_loss
        gradient += shard_gradient
    return loss, gradient


def penalty_shares(groups: Groups, scale: np.ndarray | None) -> np.ndarray:
    if scale is None:
        return np.ones(groups.features.columns)
    if np.shape(scale) != (groups.features.columns,):
        raise ValueError(f"scale needs a number for each of the {groups.features.columns} sparse features")
    return np.asarray(scale, dtype=np.float64)
