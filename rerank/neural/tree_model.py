"""The language model over trees (Choe and Charniak 2016) at parsing time."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from rerank.neural.runtime import Graph, refusing_damage
from rerank.neural.tree_symbols import NOTHING, TreeSymbols
from rerank.trees.batch import Lists, each_list
from rerank.trees.flat import NBest

WORDS_AT_ONCE = 256  # each takes a score for every word that the model knows


class TreeModel:
    key: ClassVar[str] = "tree_model"
    names: ClassVar[Sequence[str]] = (key,)

    def __init__(self, symbols: TreeSymbols, size: int, step: Graph, word_head: Graph) -> None:
        self._symbols, self._size, self._step, self._word_head = symbols, size, step, word_head

    def columns(self, lists: Lists) -> dict[str, np.ndarray]:
        return {self.key: np.concatenate(list(map(self._log_probabilities, each_list(lists))))}

    def _log_probabilities(self, nbest: NBest) -> np.ndarray:
        """The log probability of each tree with its words. A prefix that trees share is read once."""
        steps = self._symbols.steps(nbest)
        order = np.lexsort(steps[:, ::-1, 0].T)
        symbols, words = np.ascontiguousarray(steps[order].T)  # (longest, trees)
        # In sorted order, the first tree with a prefix is one that differs by then from the tree before.
        leads = np.ones(symbols.shape, bool)
        leads[:, 1:] = np.logical_or.accumulate(symbols[:, 1:] != symbols[:, :-1])
        prefixes = leads.cumsum(axis=1) - 1
        states, before = np.zeros((1, self._size), np.float32), np.zeros(len(nbest), int)
        totals = np.zeros(len(nbest))
        for lead, symbol, word, prefix in zip(leads, symbols, words, prefixes, strict=True):
            logprobs, states = self._read(states[before[lead]], symbol[lead], word[lead])
            totals[order] += logprobs[prefix] * (symbol != NOTHING)
            before = prefix
        return totals

    def _read(
        self, states: np.ndarray, symbols: np.ndarray, words: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log probability of one more step after each state, and the states after it."""
        logprobs, after = self._step(states=states, symbols=symbols[:, None], words=words[:, None])
        tags = np.flatnonzero(words != NOTHING)
        for first in range(0, len(tags), WORDS_AT_ONCE):
            some = tags[first : first + WORDS_AT_ONCE]
            inputs = {"states": states[some], "symbols": symbols[some, None], "words": words[some, None]}
            logprobs[some] += self._word_head(**inputs)[0]
        return logprobs[:, 0], after

    def state(self) -> dict[str, Any]:
        return {
            "labels": self._symbols.labels,
            "words": self._symbols.words,
            "size": self._size,
            "step": self._step.state(),
            "word_head": self._word_head.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "TreeModel":
        with refusing_damage("the tree model"):
            symbols = TreeSymbols(state["labels"], state["words"])
            model = cls(
                symbols, state["size"], Graph.from_state(state["step"]), Graph.from_state(state["word_head"])
            )
            last = np.array([[symbols.symbol_rows - 1], [symbols.word_rows - 1]], np.int32)
            model._read(np.zeros((1, model._size), np.float32), *last)  # raises if a table is short
        return model
