"""Any linear learner by name, with its one setting tuned on a score that the caller supplies."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rerank.learn.groups import Groups
from rerank.learn.loglinear import fit_loglinear
from rerank.learn.online import fit_sgd, perceptron_epochs

LEARNERS = ("lbfgs", "l1", "sgd", "perceptron")
L2_PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
L1_PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
EPOCHS = (1, 2, 3, 5, 8, 12, 20)
PATIENCE = 2  # settings in a row that may fall short of the best before the search ends


class Tuned(NamedTuple):
    weights: np.ndarray
    setting: float  # the penalty, or the perceptron's epochs
    quality: float


def fit_tuned(
    groups: Groups,
    quality: Callable[[np.ndarray], float],
    learner: str = "lbfgs",
    seed: int = 0,
    jobs: int = 1,
) -> Tuned:
    """Fit ever more closely until `quality(weights)`, a held-out score, falls. Return the best fit."""
    if learner not in LEARNERS:
        raise ValueError(f"unknown learner {learner!r}: choose from {', '.join(LEARNERS)}")
    fits = (Tuned(w, setting, quality(w)) for setting, w in _path(groups, learner, seed, jobs))
    best, misses = next(fits), 0
    for fit in fits:
        # A tie goes to the closer fit: on little data, strong penalties all give the same winners.
        best, misses = (fit, 0) if fit.quality >= best.quality else (best, misses + 1)
        if misses == PATIENCE:
            break
    return best


def _path(groups: Groups, learner: str, seed: int, jobs: int) -> Iterator[tuple[float, np.ndarray]]:
    """(setting, weights) from the most cautious fit to the closest. Batch fits start where the last ended."""
    weights = None
    if learner == "lbfgs":
        for l2 in L2_PENALTIES:
            weights = fit_loglinear(groups, l2=l2, start=weights, jobs=jobs)
            yield l2, weights
    elif learner == "l1":
        for l1 in L1_PENALTIES:
            weights = fit_loglinear(groups, l2=0.0, l1=l1, start=weights, jobs=jobs)
            yield l1, weights
    elif learner == "sgd":
        for l1 in L1_PENALTIES:
            yield l1, fit_sgd(groups, l1, seed=seed)
    else:
        epochs = zip(range(1, EPOCHS[-1] + 1), perceptron_epochs(groups, seed), strict=False)
        yield from ((epoch, averaged) for epoch, averaged in epochs if epoch in EPOCHS)
