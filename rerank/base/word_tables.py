"""What a model works out from a word's spelling, remembered so that it is worked out once."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from struct import Struct
from typing import Any

import numpy as np

REMEMBERED_WORDS = 50_000
_RUN = re.compile(r"(.)\1+", re.DOTALL)


class Memo(dict[Any, Any]):
    """A function's values. Unlike `lru_cache`, it gives the garbage collector nothing to walk through."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __missing__(self, key: Any) -> Any:
        if len(self) >= REMEMBERED_WORDS:
            self.clear()
        value = self[key] = self._function(key)
        return value


class WordTable:
    """A row of whole numbers for any word."""

    def __init__(self, row_of: Callable[[Any], Iterable[int]], dtype: type, width: int) -> None:
        pack, self._dtype, self._width = Struct(f"{width}{np.dtype(dtype).char}").pack, dtype, width
        self._rows = Memo(lambda word: pack(*row_of(word)))

    def __call__(self, words: Iterable[Any]) -> np.ndarray:
        # Joining bytes is several times as fast as stacking small arrays.
        packed = bytearray().join(map(self._rows.__getitem__, words))
        return np.frombuffer(packed, self._dtype).reshape(-1, self._width)


def _kind_of(code: int) -> str:
    sign = chr(code)
    return "A" if sign.isupper() else "a" if sign.isalpha() else "0" if sign.isdigit() else sign


_KINDS = Memo(_kind_of)


def shape(word: str, longest_run: int = 1) -> str:
    """Runs of capitals, small letters, digits and other signs: 'Qx-17b' gives 'Aa-0a'."""
    return _shortened(word.translate(_KINDS), longest_run)


@lru_cache(maxsize=4096)
def _shortened(kinds: str, longest_run: int) -> str:
    return _RUN.sub(lambda run: run[0][:longest_run], kinds)
