"""Interpolated Kneser-Ney estimates over chains of hashed contexts, stored in about three bytes a number.

P(outcome | context k) = share(outcome, context k) + rest(context k) * P(outcome | context k - 1)
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from rerank.base.hash_table import mixed, numbered
from rerank.base.kernels import in_place, inlined
from rerank.base.lanes import LANES, least_xor, prefetch

DISCOUNT = 0.85
DIVERSITY = 4.0  # extra mass held back for each distinct outcome, as in Witten-Bell smoothing
MAX_ENTRIES = 1_250_000  # rare contexts are dropped until the rest fit

_STEPS_PER_NAT = 6
_VALUES = np.append(0.0, np.exp(-np.arange(255) / _STEPS_PER_NAT))  # by code; 0 means not stored
_SPARE_BITS = 16  # a key that was never stored is taken for one that was about once in 2 ** 16 look-ups
_WINDOW = LANES  # slots that a look-up reads, all at once; a few keys in a million lie beyond and are lost
_AHEAD = 12  # look-ups whose memory is on its way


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
        hashes = np.empty((2, len(self.cuts) - 1, len(rows)), np.uint64)
        _hash(events, rows, self.fields, self.cuts, self.seed, hashes)
        return hashes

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
        waiting, probabilities = np.empty(len(rows), np.uint32), np.full(len(rows), chain.floor)
        _interpolate(self._slots, self._bits, self._homes, chain.hashes(events, rows), waiting, probabilities)
        return np.log(probabilities)


@in_place
def _hash(
    events: np.ndarray, rows: np.ndarray, fields: np.ndarray, cuts: np.ndarray, seed: int, hashes: np.ndarray
) -> None:
    for k in range(len(rows)):
        event, outcome, context = events[rows[k]], mixed(seed, np.int64(1)), mixed(seed, np.int64(0))
        for field in range(cuts[0]):
            outcome = mixed(outcome, np.int64(event[fields[field]]))
        for level in range(len(cuts) - 1):
            for field in range(cuts[level], cuts[level + 1]):
                context = mixed(context, np.int64(event[fields[field]]))
            hashes[0, level, k], hashes[1, level, k] = context, mixed(context, outcome)


def _number(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct hashes in order of appearance: (each one's number, where each number first is)."""
    numbers = numbered(hashes.view(np.int64))
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


@in_place
def _interpolate(
    slots: np.ndarray,
    bits: int,
    homes: int,
    hashes: np.ndarray,
    waiting: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """`probabilities` start as the floor. `waiting` is scratch for the events whose chain goes on."""
    for k in range(len(waiting)):
        waiting[k] = k
    count = len(waiting)
    for level in range(hashes.shape[1]):
        kept = 0
        for place in range(count + _AHEAD):
            for side in range(2 if place < count else 0):
                home = _home(hashes[side, level, waiting[place]], bits, homes)[0]
                prefetch(slots, home)
                prefetch(slots, home + _WINDOW - 1)
            if place >= _AHEAD:
                k = waiting[kept] = waiting[place - _AHEAD]
                # A key cancels in its own slot, and leaves the code.
                rest = least_xor(slots, *_home(hashes[0, level, k], bits, homes))
                share = least_xor(slots, *_home(hashes[1, level, k], bits, homes))
                is_known = 0 < rest < 256  # if not, nor is any context that extends this one
                refined = _VALUES[share * (share < 256)] + _VALUES[rest & 255] * probabilities[k]
                probabilities[k] = refined if is_known else probabilities[k]
                kept += is_known
        count = kept


@inlined
def _home(hashed: int, bits: int, homes: int) -> tuple[np.int64, np.uint32]:
    """The first slot that may hold a hash, and its key as a slot would hold it."""
    key = np.int64(hashed >> np.uint64(64 - bits))
    return (key >> _SPARE_BITS) * homes >> bits - _SPARE_BITS, np.uint32(key << 8)
