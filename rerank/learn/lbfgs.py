"""L-BFGS (Nocedal 1980), with the orthant-wise rule for an L1 term (Andrew and Gao 2007).

It uses no BLAS, whose sums depend on the number of threads, and keeps its history in float32.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from rerank.base.kernels import kernel

MEMORY = 8  # steps that shape the next direction
WINDOW = 5  # steps over which progress is measured
MAX_STEPS = 500
MAX_HALVINGS = 30
SUFFICIENT_DECREASE = 1e-4

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
History = deque[tuple[np.ndarray, np.ndarray, float]]  # step, change of gradient, their dot product


def minimise(
    objective: Objective, start: np.ndarray, curvature: np.ndarray, l1: np.ndarray, tolerance: float
) -> np.ndarray:
    """Minimise objective(x) + l1 @ |x|, until a step gains less than `tolerance` of the value on average.

    objective: returns the value and the gradient.  curvature: a rough guess at its Hessian's diagonal.
    """
    has_l1 = bool(l1.any())
    inverse = (1 / curvature).astype(np.float32)
    history: History = deque(maxlen=MEMORY)
    point = start
    value, gradient = objective(point)
    values = [value + dot(l1, np.abs(point))]
    for _ in range(MAX_STEPS):
        slope = _l1_slope(point, gradient, l1) if has_l1 else gradient
        direction = _direction(slope, history, inverse)
        if has_l1:
            # A weight leaves zero only downhill, and stops there rather than change sign.
            direction[(point == 0) & (direction * slope >= 0)] = 0
        for halvings in range(MAX_HALVINGS):
            trial = point + direction * 0.5**halvings
            if has_l1:
                trial[trial * point < 0] = 0
            value, trial_gradient = objective(trial)
            if has_l1:
                value += dot(l1, np.abs(trial))
            step = trial - point
            if value < values[-1] + SUFFICIENT_DECREASE * min(dot(slope, step), 0.0):
                break
        else:
            break
        change = trial_gradient - gradient
        if has_l1:
            change[step == 0] = 0  # weights held at zero say nothing of the curvature that matters
        bend = dot(step, change)
        if bend > 0:  # not always so: with several best rows the loss is not convex
            history.append((step.astype(np.float32), change.astype(np.float32), bend))
        point, gradient = trial, trial_gradient
        values.append(value)
        if len(values) > WINDOW and values[-1 - WINDOW] - value <= WINDOW * tolerance * abs(value):
            break
    return point


def dot(left: np.ndarray, right: np.ndarray) -> float:
    return float(np.einsum("i,i", left, right))


def _direction(slope: np.ndarray, history: History, inverse: np.ndarray) -> np.ndarray:
    """Minus the estimated inverse Hessian times `slope`, by the two-loop recursion."""
    direction = np.negative(slope, dtype=np.float32)
    shares = []
    for step, change, bend in reversed(history):
        shares.append(dot(step, direction) / bend)
        _add(direction, -shares[-1], change)
    direction *= inverse
    if history:
        _, change, bend = history[-1]
        direction *= bend / max(dot(change * inverse, change), 1e-30)
    for step, change, bend in history:
        _add(direction, shares.pop() - dot(change, direction) / bend, step)
    return direction


@kernel
def _add(total: np.ndarray, times: float, vector: np.ndarray) -> None:
    for k in range(len(total)):
        total[k] += np.float32(times) * vector[k]


def _l1_slope(point: np.ndarray, gradient: np.ndarray, l1: np.ndarray) -> np.ndarray:
    """The smallest subgradient of the whole objective."""
    return gradient + np.where(point == 0, np.clip(-gradient, -l1, l1), np.copysign(l1, point))
