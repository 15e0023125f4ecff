"""Making probabilities say how often they come true."""

import numpy as np

from rerank.learn.groups import Groups

Curve = tuple[float, ...]  # a chance for each of the KNOTS; empty if none has been fitted
KNOTS = np.array([-4, -1, 0, 0.7, 1.4, 2.2, 3.2, 4.6, 6.5, 9, 14])  # stated log odds
_PRIOR_CASES = 3  # at each knot, of which the knot's own share come true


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


def fit_curve(stated: np.ndarray, is_true: np.ndarray) -> Curve:
    """Isotonic regression (Zadrozny and Elkan 2002). Each case is shared between its two nearest knots."""
    from scipy.optimize import isotonic_regression

    shares = np.array([through_curve(tuple(row), stated) for row in np.eye(len(KNOTS))])
    cases = shares.sum(axis=1) + _PRIOR_CASES
    chances = (shares @ is_true + _PRIOR_CASES * (1 / (1 + np.exp(-KNOTS))).clip(max=0.99)) / cases
    return tuple(isotonic_regression(chances, weights=cases).x.tolist())


def checked_curve(saved: list[float]) -> Curve:
    if len(saved) not in (0, len(KNOTS)) or not all(0 <= chance <= 1 for chance in saved):
        raise ValueError("its confidences are not chances")
    return tuple(saved)


def through_curve(curve: Curve, stated: np.ndarray) -> np.ndarray:
    return np.interp(_log_odds(stated), KNOTS, curve) if curve else stated


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return np.log((chances + 1e-9) / (1 + 1e-9 - np.minimum(chances, 1)))


def calibration_error(confidence: np.ndarray, correct: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over bins of equal width."""
    which = np.minimum((confidence * bins).astype(np.int64), bins - 1)
    return float(np.abs(np.bincount(which, confidence - correct)).sum() / len(confidence))
