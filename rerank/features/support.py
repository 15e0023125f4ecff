"""Counts in how many sentences each of tens of millions of features tells candidates apart."""

from collections.abc import Iterable

import numpy as np

from rerank.base.kernels import kernel

_COUNT = 7  # the low bits of a slot hold a count, which stops at this; the rest hold a hash's high bits


@kernel
def _add(table: np.ndarray, entries: np.ndarray) -> int:
    """Add entries (hash and count; 0 is none) to an open-addressed table. Return how many are new to it."""
    mask, new = len(table) - 1, 0
    for entry in entries:
        if entry == 0:
            continue
        slot = (entry >> 3) & mask
        while table[slot] != 0 and table[slot] >> 3 != entry >> 3:
            slot = (slot + 1) & mask
        if table[slot] == 0:
            table[slot] = entry
            new += 1
        elif table[slot] & _COUNT < _COUNT:
            table[slot] += 1
    return new


def supported(sentences: Iterable[np.ndarray], least: int) -> np.ndarray:
    """The hashes, but for their last three bits, that are in at least `least` (1 to 7) of the arrays."""
    table, filled = np.zeros(1 << 16, np.int64), 0
    for hashes in sentences:
        while filled + len(hashes) > 0.7 * len(table):
            old, table = table, np.zeros(2 * len(table), np.int64)
            _add(table, old)
            del old
        filled += _add(table, hashes & ~_COUNT | 1)
    return table[table.astype(np.uint8) & _COUNT >= least]
