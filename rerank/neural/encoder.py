"""The small encoder at parsing time: words in, one vector a word out."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from rerank.base.batching import bounds_of
from rerank.base.kernels import in_place
from rerank.base.lanes import LANES, load, spread, store
from rerank.base.word_tables import WordTable
from rerank.neural.linear import Arrays, checked, widened
from rerank.neural.lstm import BiLstm
from rerank.neural.vocabulary import BEGIN, CLUES_PER_WORD, END, RESERVED_ROWS, Vocabulary

_ROW_SIZE = 1 + CLUES_PER_WORD


class LstmEncoder:
    """Embeddings under a stack of BiLSTMs, each but the first added to its own input."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state, vocabulary = state, Vocabulary(state["forms"], state["clues"])
        self._rows = WordTable(
            lambda word: vocabulary.rows(word) if isinstance(word, str) else [word] * _ROW_SIZE,
            np.int32,
            _ROW_SIZE,
        )
        self._forms = _Embeddings(state["form_table"], len(vocabulary.forms))
        self._clues = _Embeddings(state["clue_table"], len(vocabulary.clues))
        self.size, self._layers = self._forms.size + self._clues.size, []
        for layer in state["layers"]:
            self._layers.append(BiLstm(layer, self.size))
            self.size = self._layers[-1].outputs

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        """float32: for each sentence in turn, a vector for the start mark, each word and the end mark."""
        rows = self._rows(chain.from_iterable([(BEGIN, *words, END) for words in sentences]))
        states = np.hstack([self._forms(rows, 0, 1), self._clues(rows, 1, _ROW_SIZE)])
        bounds = bounds_of(len(words) + 2 for words in sentences)
        for depth, layer in enumerate(self._layers):
            output = layer(states, bounds)
            states = np.add(states, output, out=output) if depth else output
        return states

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return LstmEncoder, (self._state,)

    def state(self) -> dict[str, Any]:
        return self._state


class _Embeddings:
    def __init__(self, state: Arrays, names: int) -> None:
        integers = checked(state["weights"], np.int8, RESERVED_ROWS + names, None)
        self._scales, self.size = checked(state["scales"], np.float32, len(integers)), integers.shape[1]
        self._integers = widened(integers) if self.size % LANES else integers

    def __call__(self, rows: np.ndarray, first: int, last: int) -> np.ndarray:
        """For each word, the sum of the vectors that rows[word, first:last] name."""
        sums = np.empty((len(rows), self._integers.shape[1]), np.float32)
        _embed(rows, first, last, self._integers, self._scales, sums)
        return sums[:, : self.size]


@in_place
def _embed(
    rows: np.ndarray, first: int, last: int, integers: np.ndarray, scales: np.ndarray, sums: np.ndarray
) -> None:
    size = integers.shape[1]
    for word in range(len(rows)):
        for lane in range(0, size, LANES):
            vector = spread(0)
            for column in range(first, last):
                row = rows[word, column]
                vector = vector + load(integers, row * size + lane) * spread(scales[row])
            store(sums, word * size + lane, vector)
