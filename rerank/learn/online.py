"""Linear learners that update after every group."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from rerank.learn.groups import Groups
from rerank.learn.loglinear import penalty_shares
from rerank.learn.passes import perceptron_steps, sgd_steps

FINAL_RATE = 0.05  # as a share of the first


def fit_sgd(
    groups: Groups,
    l1: float = 0.0,
    scale: np.ndarray | None = None,
    epochs: int = 10,
    rate: float | None = None,
    seed: int = 0,
) -> np.ndarray:
    """The log-linear model by stochastic gradient descent, with an L1 penalty on the sparse weights.

    The penalty is paid as features come up (Tsuruoka, Tsujii and Ananiadou 2009).
    """
    arrays, units = groups.standardised()
    order, rates = schedule(groups, epochs, rate, seed)
    weights = np.zeros(groups.width)
    sgd_steps(
        arrays, order, rates, penalty_shares(groups, scale) * l1 / max(len(groups.informative), 1), weights
    )
    return weights / units


def schedule(groups: Groups, epochs: int, rate: float | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The group and the rate of every step. The rate decays exponentially."""
    if rate is None:  # the more features a group has, the further one step moves its scores
        squares = float(np.einsum("i,i", groups.features.data, groups.features.data, dtype=np.float64))
        rate = 0.5 / np.sqrt(squares / max(len(groups), 1) + groups.dense.shape[1] + 1)
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(groups.informative) for _ in range(epochs)])
    return order, rate * FINAL_RATE ** np.linspace(0, 1, len(order))


def perceptron_epochs(groups: Groups, seed: int = 0) -> Iterator[np.ndarray]:
    """The averaged perceptron's weights (Collins 2002) after each epoch, without end."""
    arrays, units = groups.standardised()
    random = np.random.default_rng(seed)
    weights, dated = np.zeros(groups.width), np.zeros(groups.width)
    steps = len(groups.informative)
    for seen in count(0, steps):
        perceptron_steps(arrays, random.permutation(groups.informative), seen, weights, dated)
        yield (weights - dated / max(seen + steps, 1)) / units
