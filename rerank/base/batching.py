"""Things of different sizes, laid end to end."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np


def bounds_of(sizes: Iterable[int]) -> np.ndarray:
    """int32: thing k lies at bounds[k]:bounds[k + 1]."""
    return np.array([0, *accumulate(sizes)], np.int32)


def owners_of(bounds: np.ndarray) -> np.ndarray:
    """For each place, the thing that lies there."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def runs_of(sizes: Sequence[float], most: float) -> Iterator[slice]:
    """Runs of neighbours whose sizes add up to `most` or less. A larger thing is a run alone."""
    first, filled = 0, 0.0
    for place, size in enumerate(sizes):
        if place > first and filled + size > most:
            yield slice(first, place)
            first, filled = place, 0
        filled += size
    if len(sizes):
        yield slice(first, len(sizes))
