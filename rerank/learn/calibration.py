"""Making a winner's probability say how often it is a best row."""

import numpy as np

from rerank.learn.groups import Groups


def fit_temperature(groups: Groups, scores: np.ndarray) -> float:
    """The T at which winners' mean probability under softmax(scores / T) is the share of them that are best.

    Maximum likelihood would be ruled by the few confident mistakes, and by best rows that share their mass.
    """
    winners = groups.winners(scores)
    accuracy = (groups.best[winners].sum() + 0.5) / (len(groups) + 1)  # never quite 0 or 1
    low, high = 1e-3, 1e4
    for _ in range(30):
        middle = (low * high) ** 0.5
        if groups.probabilities(scores / middle)[winners].mean() > accuracy:
            low = middle
        else:
            high = middle
    return high


def calibration_error(confidence: np.ndarray, correct: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over bins of equal width."""
    which = np.minimum((confidence * bins).astype(np.int64), bins - 1)
    return float(np.abs(np.bincount(which, confidence - correct)).sum() / len(confidence))
