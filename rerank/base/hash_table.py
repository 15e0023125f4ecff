"""Numbers the distinct keys that a kernel meets, in order of appearance."""

from typing import Any

import numpy as np

from rerank.base.kernels import in_place, inlined


def hash_table(keys: int) -> np.ndarray:
    """An open-addressed table for up to so many keys. A row is a key, and its number plus one."""
    return np.zeros((1 << (int(keys) + int(keys) // 4).bit_length(), 2), np.int64)


@inlined
def number_of(table: np.ndarray, key: int, first: int, unused: int) -> int:
    """The number of a 64-bit hash, which gets `unused` if it is new.

    Keys with numbers below `first` count as gone, so raising it empties the table at no cost.
    """
    mask = np.uint64(len(table) - 1)
    slot = np.uint64(key >> 32) & mask
    while table[slot, 1] > first:
        if table[slot, 0] == key:
            return table[slot, 1] - 1
        slot = (slot + np.uint64(1)) & mask
    table[slot, 0], table[slot, 1] = key, unused + 1
    return unused


@inlined
def mixed(key: Any, value: Any) -> Any:
    """A hash of the two. Saved models depend on it."""
    product = (np.uint64(key) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64((product ^ (product >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93))


def numbered(keys: np.ndarray) -> np.ndarray:
    """The number of each of these int64 hashes."""
    numbers = np.empty(len(keys), np.int64)
    _number_all(hash_table(len(keys)), keys, numbers)
    return numbers


@in_place
def _number_all(table: np.ndarray, keys: np.ndarray, numbers: np.ndarray) -> None:
    count = 0
    for place in range(len(keys)):
        numbers[place] = number_of(table, keys[place], 0, count)
        count += numbers[place] == count
