"""The paired bootstrap over sentences (Efron and Tibshirani 1993)."""

from typing import NamedTuple

import numpy as np

from rerank.scoring.brackets import f1

RESAMPLES = 10_000


class Comparison(NamedTuple):
    difference: float  # in F1, the first system minus the second
    interval: tuple[float, float]  # the middle 95% of the resampled differences
    p_value: float  # two-sided


def paired_bootstrap(first: np.ndarray, second: np.ndarray, seed: int = 0) -> Comparison:
    """first, second: int (sentences, 3), two systems' bracket counts on the same sentences.

    The p-value is the share of resampled differences that lie as far from the observed one as zero does.
    """
    if not len(first):
        return Comparison(0.0, (0.0, 0.0), 1.0)
    random = np.random.default_rng(seed)
    counts = np.hstack([first, second]).astype(float)
    size = len(counts)
    totals = np.array(
        [np.bincount(random.integers(size, size=size), minlength=size) @ counts for _ in range(RESAMPLES)]
    )
    differences = f1(totals[:, :3]) - f1(totals[:, 3:])
    observed = float(f1(first.sum(0)) - f1(second.sum(0)))
    as_far = int((np.abs(differences - observed) >= abs(observed) - 1e-9).sum())
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    return Comparison(observed, (low, high), (as_far + 1) / (RESAMPLES + 1))
