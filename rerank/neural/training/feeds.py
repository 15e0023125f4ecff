"""Training sentences as the arrays that each kind of encoder takes.

In a batch, shorter sentences repeat their end mark, which spares an LSTM the slow path for ragged input.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from rerank.neural.pretrained.pieces import PieceCutter
from rerank.neural.vocabulary import BEGIN, CLUES_PER_WORD, END, Vocabulary


class Feed(Protocol):
    sizes: np.ndarray  # of each sentence; a batch of equal sizes wastes no work on padding

    def batch(self, sentences: np.ndarray) -> tuple[np.ndarray, ...]: ...


class FormFeed:
    def __init__(self, vocabulary: Vocabulary, sentences: Sequence[Sequence[str]]) -> None:
        numbers: dict[str, int] = {}
        self._words = [
            np.array([BEGIN, *(numbers.setdefault(word, len(numbers) + END + 1) for word in words), END])
            for words in sentences
        ]
        marks = [[row] * (1 + CLUES_PER_WORD) for row in range(END + 1)]
        self._rows = np.array([*marks, *map(vocabulary.rows, numbers)])
        self.sizes = np.array(list(map(len, self._words)))

    def batch(self, sentences: np.ndarray) -> tuple[np.ndarray, ...]:
        """rows (n + 2, batch, 1 + clues)."""
        return (self._rows[_side_by_side([self._words[sentence] for sentence in sentences])],)


class PieceFeed:
    def __init__(self, cutter: PieceCutter, sentences: Sequence[Sequence[str]]) -> None:
        self._windows = [cutter(words) for words in sentences]
        self.sizes = np.array([windows.pieces.size for windows in self._windows])

    def batch(self, sentences: np.ndarray) -> tuple[np.ndarray, ...]:
        """pieces and mask (windows, width), and places (n + 2, batch, 2) in `pieces.flat`."""
        chosen = [self._windows[sentence] for sentence in sentences]
        rows: list[np.ndarray] = []
        width, places = max(windows.pieces.shape[1] for windows in chosen), []
        for windows in chosen:
            row, column = np.divmod(windows.places, windows.pieces.shape[1])
            places.append((len(rows) + row) * width + column)
            rows += list(windows.pieces)
        mask = np.arange(width) < np.array([[len(row)] for row in rows])
        return _side_by_side(rows).T.copy(), mask.astype(np.int64), _side_by_side(places)


class VectorFeed:
    """Each word's vector, from an encoder that is not learning."""

    def __init__(self, vectors: Iterable[np.ndarray]) -> None:
        self._vectors = [each.astype(np.float16) for each in vectors]
        self.sizes = np.array(list(map(len, self._vectors)))

    def batch(self, sentences: np.ndarray) -> tuple[np.ndarray, ...]:
        return (_side_by_side([self._vectors[sentence] for sentence in sentences]),)


def _side_by_side(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Stacked along a new second axis, each repeating its last entry to fill the first."""
    stacked = np.empty((max(map(len, columns)), len(columns), *columns[0].shape[1:]), columns[0].dtype)
    for place, column in enumerate(columns):
        stacked[: len(column), place], stacked[len(column) :, place] = column, column[-1]
    return stacked
