"""Interpolated Kneser-Ney estimates over chains of hashed contexts, stored in about three bytes a number.

P(outcome | context k) = share(outcome, context k) + rest(context k) * P(outcome | context k - 1)
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from rerank.base.kernels import inlined, kernel

DISCOUNT = 0.85
DIVERSITY = 4.0  # extra mass held back for each distinct outcome, as in Witten-Bell smoothing
MAX_ENTRIES = 1_250_000  # rare contexts are dropped until the rest fit

_STEPS_PER_NAT = 6
_VALUES = np.append(0.0, np.exp(-np.arange(255) / _STEPS_PER_NAT))  # by code; 0 means not stored
_SPARE_BITS = 16  # a key that was never stored is taken for one that was about once in 2 ** 16 look-ups
_WINDOW = 16  # slots that a look-up reads, all at once; a few keys in a million lie beyond and are lost


class Entries(NamedTuple):
    hashes: np.ndarray  # uint64
    values: np.ndarray  # shares or rests
    support: np.ndarray  # how often each one's context was seen


class Chain:
    """Which columns of an event are predicted, and which each context adds, the most general first.

    floor: the probability to which the most general context backs off.
    """

    def __init__(self, outcome: Sequence[int], contexts: Sequence[Sequence[int]], floor: float) -> None:
        pieces = [outcome, *contexts]
        self.fields = np.array([field for piece in pieces for field in piece], dtype=np.int64)
        self.cuts = np.cumsum([len(piece) for piece in pieces], dtype=np.int64)
        self.seed = crc32(bytes([*self.fields, *self.cuts]))  # chains share one table
        self.floor = floor

    def hashes(self, events: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """uint64 (2, levels, rows): each context of events[rows], and each context with the outcome."""
        return _hashes(events, rows, self.fields, self.cuts, self.seed)

    def estimate(self, events: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> Iterator[Entries]:
        """What to store, given that events[rows] were seen `counts` times. Contexts seen once are not."""
        contexts, pairs = self.hashes(events, rows)
        seen, rows = counts, np.arange(len(rows))
        for level in reversed(range(len(contexts))):
            pair, firsts = _number(pairs[level, rows])
            rows, counts, seen = rows[firsts], np.bincount(pair, counts), np.bincount(pair, seen)
            context, firsts = _number(contexts[level, rows])
            outcomes, support = np.bincount(context), np.bincount(context, seen).astype(np.int32)
            total = np.bincount(context, counts) + DIVERSITY * outcomes
            rest, share = (DISCOUNT + DIVERSITY) * outcomes / total, (counts - DISCOUNT) / total[context]
            kept = support > 1
            yield Entries(contexts[level, rows[firsts[kept]]], rest[kept], support[kept])
            kept = kept[context]
            yield Entries(pairs[level, rows[kept]], share[kept], support[context[kept]])
            counts = np.ones(len(rows))  # a shorter context counts the longer ones that saw the outcome


class Table:
    """The estimates of any number of chains. Hashes and values are both kept only approximately."""

    def __init__(self, planes: np.ndarray) -> None:
        """planes: uint8 (4, entries): three bytes of the gap from the key before, and the value's code."""
        self.planes = planes
        count = planes.shape[1]
        self._bits, self._homes = count.bit_length() + _SPARE_BITS, count * 3 // 2
        keys = np.cumsum(planes[0] + (planes[1].astype(np.int64) << 8) + (planes[2].astype(np.int64) << 16))
        if count and keys[-1] >> self._bits:
            raise ValueError("the keys of a table of probabilities are out of range")
        # Each key takes the first free slot from its home on.
        homes = (keys >> _SPARE_BITS) * self._homes >> self._bits - _SPARE_BITS
        places = np.maximum.accumulate(homes - np.arange(count)) + np.arange(count)
        self._slots = np.zeros(places.max(initial=self._homes) + _WINDOW, np.uint32)
        self._slots[places] = (keys & 0xFFFFFF) << 8 | planes[3]

    @classmethod
    def of(cls, estimates: Iterable[Entries]) -> "Table":
        hashes, values, support = map(np.concatenate, zip(*estimates, strict=True))
        if len(support) > MAX_ENTRIES:
            kept = support > np.partition(support, -MAX_ENTRIES - 1)[-MAX_ENTRIES - 1]
            hashes, values = hashes[kept], values[kept]
        keys = (hashes >> np.uint64(64 - len(hashes).bit_length() - _SPARE_BITS)).astype(np.int64)
        codes = np.minimum(1 + np.rint(-np.log(values) * _STEPS_PER_NAT), 255).astype(np.int64)
        entries = np.sort(keys << 8 | codes)
        gaps = np.diff(entries >> 8, prepend=0)
        return cls(np.array([plane.astype(np.uint8) for plane in (gaps, gaps >> 8, gaps >> 16, entries)]))

    def state(self) -> dict[str, Any]:
        return {"planes": self.planes}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Table":
        planes = state.get("planes")
        if not isinstance(planes, np.ndarray) or planes.dtype != np.uint8 or planes.shape[:-1] != (4,):
            raise ValueError("a table of probabilities must be four rows of bytes")
        return cls(planes)

    def log_probabilities(self, chain: Chain, events: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """log P(outcome | contexts) for each of events[rows]."""
        hashes = chain.hashes(events, rows)
        return _interpolate(self._slots, self._bits, self._homes, _WINDOW, hashes, chain.floor)


@inlined
def _mix(key: np.uint64, value: np.uint64) -> np.uint64:
    key = (key ^ value) * np.uint64(0x9E3779B97F4A7C15)
    return (key ^ (key >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)


@kernel
def _hashes(
    events: np.ndarray, rows: np.ndarray, fields: np.ndarray, cuts: np.ndarray, seed: int
) -> np.ndarray:
    hashes = np.empty((2, len(cuts) - 1, len(rows)), np.uint64)
    for k in range(len(rows)):
        outcome, context = _mix(np.uint64(seed), np.uint64(1)), _mix(np.uint64(seed), np.uint64(0))
        for field in range(cuts[0]):
            outcome = _mix(outcome, events[rows[k], fields[field]])
        for level in range(len(cuts) - 1):
            for field in range(cuts[level], cuts[level + 1]):
                context = _mix(context, events[rows[k], fields[field]])
            hashes[0, level, k], hashes[1, level, k] = context, _mix(context, outcome)
    return hashes


@kernel
def _number(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct hashes in order of appearance: (each one's number, where each number first is)."""
    size = 1
    while size < 2 * len(hashes):
        size *= 2
    slots = np.zeros(size, np.int32)
    numbers, firsts = np.empty(len(hashes), np.int64), np.empty(len(hashes), np.int64)
    count = 0
    for k in range(len(hashes)):
        slot = np.int64(hashes[k] >> np.uint64(32)) & (size - 1)
        while slots[slot] and hashes[slots[slot] - 1] != hashes[k]:
            slot = (slot + 1) & (size - 1)
        if slots[slot]:
            numbers[k] = numbers[slots[slot] - 1]
        else:
            slots[slot], numbers[k], firsts[count] = k + 1, count, k
            count += 1
    return numbers, firsts[:count]


@kernel
def _interpolate(
    slots: np.ndarray, bits: int, homes: int, window: int, hashes: np.ndarray, floor: float
) -> np.ndarray:
    # Look everything up first, without branches, so that the cache misses overlap. With a constant in
    # place of `window`, the innermost loop would be unrolled and not vectorised.
    codes = np.empty(hashes.shape, np.uint8)
    for side in range(2):
        for level in range(hashes.shape[1]):
            for k in range(hashes.shape[2]):
                key = np.int64(hashes[side, level, k] >> np.uint64(64 - bits))
                home = np.uint64((key >> _SPARE_BITS) * homes >> bits - _SPARE_BITS)
                mark, code = np.uint32(key << 8), np.uint32(256)
                for step in range(window):  # the key cancels in its own slot, and leaves the code
                    code = min(code, np.uint32(slots[home + np.uint64(step)] ^ mark))
                codes[side, level, k] = code & 255
    logs = np.empty(hashes.shape[2])
    for k in range(len(logs)):
        probability = floor
        for level in range(hashes.shape[1]):
            if not codes[0, level, k]:  # nor then was any context that extends it
                break
            probability = _VALUES[codes[1, level, k]] + _VALUES[codes[0, level, k]] * probability
        logs[k] = np.log(probability)
    return logs
