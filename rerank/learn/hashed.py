"""A log-linear model for many classes, whose features are hashes into one table (Weinberger et al. 2009).

A feature's weights for the classes lie side by side, so they cost one look-up. It is fitted by FTRL-Proximal
(McMahan et al. 2013), whose L1 penalty leaves most of the table zero, so that collisions are rare.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rerank.base.kernels import in_place
from rerank.base.lanes import LANES, add_to, load, prefetch, spread, store

MOST_BITS = 22
MOST_CLASSES = 256
EPOCHS = 6
RATE = 0.15
DROPOUT = 0.15  # the share of features that each step does without
MANY_EXAMPLES = 100_000
_NEGLIGIBLE = 0.003  # a gradient
_AHEAD = 16


class Hashes(NamedTuple):
    """Rows of features: row r is values[bounds[r]:bounds[r + 1]]."""

    values: np.ndarray  # uint32
    bounds: np.ndarray  # int64

    @classmethod
    def joined(cls, parts: list["Hashes"]) -> "Hashes":
        sizes = np.concatenate([[0], *(np.diff(part.bounds) for part in parts)])
        return cls(np.concatenate([part.values for part in parts]), sizes.cumsum())


@dataclass(frozen=True, eq=False)
class HashedModel:
    classes: int
    bits: int  # of a place in the table
    gaps: np.ndarray  # uint32: from each place that has a weight to the next
    weights: np.ndarray  # int8

    @classmethod
    def fit(
        cls, rows: Hashes, groups: np.ndarray, answers: np.ndarray, classes: int, l1: float, seed: int = 0
    ) -> "HashedModel":
        """Each example is a choice of one row and one class.

        groups: int64 (examples, 2), its first row and one past its last.  answers: the right row and class.
        """
        bits = min(max(len(rows.values).bit_length() + 2, 12), MOST_BITS)
        table, totals = (
            np.zeros((1 << bits) + _width(classes), np.float32),
            np.zeros(((1 << bits) + classes, 2), np.float32),
        )
        scores = np.empty((np.diff(groups).max(initial=1), _width(classes)), np.float32)
        l1 *= min(len(groups) / MANY_EXAMPLES, 1) ** 0.5  # a small model needs no pruning
        random, places = np.random.default_rng(seed), rows._replace(values=rows.values >> 32 - bits)
        for _ in range(EPOCHS):
            order, kept = (
                random.permutation(len(groups)),
                random.random(len(rows.values), np.float32) > DROPOUT,
            )
            _learn(places, kept, groups[order], answers[order], classes, l1, table, totals, scores)
        rounded = np.rint(table * (127 / max(np.abs(table).max(), 1e-9))).astype(np.int8)
        used = np.flatnonzero(rounded)
        return cls(classes, bits, np.diff(used, prepend=0).astype(np.uint32), rounded[used])

    def scores(self, rows: Hashes) -> np.ndarray:
        """float32 (rows, classes)."""
        scores = np.empty((len(rows.bounds) - 1, _width(self.classes)), np.float32)
        _score(*rows, self._table, 32 - self.bits, scores)
        return scores[:, : self.classes]

    @cached_property
    def _table(self) -> np.ndarray:
        table = np.zeros((1 << self.bits) + _width(self.classes), np.int8)
        table[self.gaps.cumsum()] = self.weights
        return table

    def state(self) -> dict[str, Any]:
        return {"bits": self.bits, "gaps": self.gaps, "weights": self.weights}

    @classmethod
    def from_state(cls, state: dict[str, Any], classes: int) -> "HashedModel":
        bits, gaps, weights = state["bits"], state["gaps"], state["weights"]
        if not (
            type(bits) is int
            and 0 < bits <= MOST_BITS
            and 0 < classes <= MOST_CLASSES
            and (gaps.dtype, weights.dtype, gaps.ndim, gaps.shape) == (np.uint32, np.int8, 1, weights.shape)
            and gaps.sum() < (1 << bits) + classes
        ):
            raise ValueError("a table of weights does not fit its classes")
        return cls(classes, bits, gaps, weights)


def _width(classes: int) -> int:
    return -(-classes // LANES) * LANES


@in_place
def _score(hashes: np.ndarray, bounds: np.ndarray, table: np.ndarray, shift: int, scores: np.ndarray) -> None:
    width = scores.shape[1]
    for row in range(len(scores)):
        for lane in range(0, width, LANES):
            total = spread(0)
            for at in range(bounds[row], bounds[row + 1]):
                if at + _AHEAD < len(hashes):
                    prefetch(table, (hashes[at + _AHEAD] >> shift) + lane)
                total = total + load(table, (hashes[at] >> shift) + lane)
            store(scores, row * width + lane, total)


@in_place
def _learn(
    places: Hashes,
    kept: np.ndarray,
    groups: np.ndarray,
    answers: np.ndarray,
    classes: int,
    l1: float,
    table: np.ndarray,
    totals: np.ndarray,
    scores: np.ndarray,
) -> None:
    """One pass. totals: float32 (places, 2), a weight's adjusted sum of gradients, and of their squares."""
    width = scores.shape[1]
    for example in range(len(groups)):
        first, last = groups[example, 0], groups[example, 1]
        highest, mass = -math.inf, 0.0
        for row in range(first, last):
            for lane in range(0, width, LANES):
                store(scores, (row - first) * width + lane, spread(0))
                for at in range(places.bounds[row], places.bounds[row + 1]):
                    add_to(
                        scores,
                        (row - first) * width + lane,
                        load(table, places.values[at] + lane) * spread(kept[at]),
                    )
            for label in range(classes):
                highest = max(highest, scores[row - first, label] + 0.0)
        for row in range(last - first):
            for label in range(classes):
                scores[row, label] = math.exp(scores[row, label] - highest)
                mass += scores[row, label]
        for row in range(first, last):
            for label in range(classes):
                is_right = row == answers[example, 0] and label == answers[example, 1]
                gradient = scores[row - first, label] / mass - is_right
                for at in range(places.bounds[row], places.bounds[row + 1] * (abs(gradient) > _NEGLIGIBLE)):
                    if kept[at]:
                        place = places.values[at] + label
                        before = math.sqrt(totals[place, 1])
                        totals[place, 1] += gradient * gradient
                        after = math.sqrt(totals[place, 1])
                        totals[place, 0] += gradient - (after - before) / RATE * table[place]
                        excess = max(abs(totals[place, 0]) - l1, 0.0)
                        table[place] = -math.copysign(excess, totals[place, 0]) * RATE / (after + 0.3)
