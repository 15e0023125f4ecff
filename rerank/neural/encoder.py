"""The small encoder at parsing time: words in, one vector a word out."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rerank.neural.runtime import Graph
from rerank.neural.vocabulary import BEGIN, CLUES_PER_WORD, END, REMEMBERED_WORDS, RESERVED_ROWS, Vocabulary


class LstmEncoder:
    def __init__(self, vocabulary: Vocabulary, graph: Graph) -> None:
        self._vocabulary, self._graph = vocabulary, graph
        self._rows = lru_cache(REMEMBERED_WORDS)(lambda word: _packed(vocabulary.rows(word)))
        self._begin, self._end = (_packed([row] * (1 + CLUES_PER_WORD)) for row in (BEGIN, END))

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """float32 (n + 2, size): a vector for the start mark, each word and the end mark."""
        rows = np.frombuffer(b"".join([self._begin, *map(self._rows, words), self._end]), np.int32)
        return self._graph(rows=rows.reshape(len(words) + 2, -1))[0]

    def __reduce__(self) -> tuple[type, tuple[Vocabulary, Graph]]:
        return LstmEncoder, (self._vocabulary, self._graph)

    def state(self) -> dict[str, Any]:
        return {
            "forms": self._vocabulary.forms,
            "clues": self._vocabulary.clues,
            "graph": self._graph.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "LstmEncoder":
        vocabulary, graph = Vocabulary(state["forms"], state["clues"]), Graph.from_state(state["graph"])
        last_form, last_clue = (RESERVED_ROWS + len(state[table]) - 1 for table in ("forms", "clues"))
        graph(
            rows=np.array([[last_form] + [last_clue] * CLUES_PER_WORD], np.int32)
        )  # raises if a table is short
        return cls(vocabulary, graph)


def _packed(rows: list[int]) -> bytes:
    """Joining bytes is several times as fast as stacking small arrays."""
    return np.array(rows, np.int32).tobytes()
