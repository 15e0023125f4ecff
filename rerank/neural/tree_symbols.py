"""Trees as the sequences that the language model reads: `(S (NP NNS/dogs )NP (VP VBP/bark )VP )S`."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from rerank.base.kernels import kernel
from rerank.neural.vocabulary import clues_of, form_of
from rerank.trees.flat import LABEL, PARENT, START, NBest

OPEN, CLOSE, TAG = range(3)  # a symbol is its label's row * KINDS + one of these
KINDS = 3
UNKNOWN = 0  # the row of a label or word that the model lacks
NOTHING = -1  # after the end of a tree, and the word of a bracket
MOST_WORDS = 5000
LEAST_COUNT = 3


@kernel
def linearise(nodes: np.ndarray, bounds: np.ndarray, labels: np.ndarray, words: np.ndarray) -> np.ndarray:
    """int32 (trees, longest, 2): each symbol and its word. `labels` and `words` hold the model's rows."""
    longest = 2 * np.diff(bounds).max() - len(words)
    steps = np.full((len(bounds) - 1, longest, 2), NOTHING, np.int32)
    for number in range(len(steps)):
        tree, step = nodes[bounds[number] : bounds[number + 1]], 0
        for row in range(len(tree)):
            next_parent = tree[row + 1, PARENT] if row + 1 < len(tree) else -1
            steps[number, step, 0] = labels[tree[row, LABEL]] * KINDS + (OPEN if next_parent == row else TAG)
            step += 1
            if next_parent != row:
                steps[number, step - 1, 1] = words[tree[row, START]]
                finished = tree[row, PARENT]
                while finished != next_parent:
                    steps[number, step, 0] = labels[tree[finished, LABEL]] * KINDS + CLOSE
                    finished, step = tree[finished, PARENT], step + 1
    return steps


def _spellings(word: str) -> tuple[str, str, str]:
    """From the most telling to the least. No form has a space."""
    shape, form = clues_of(word)[0], form_of(word)
    return form, f"{shape} {form[-2:]}", f"{shape} "


class TreeSymbols:
    def __init__(self, labels: Sequence[str], words: Sequence[str]) -> None:
        self.labels, self.words = list(labels), list(words)
        self.symbol_rows, self.word_rows = KINDS * (1 + len(labels)), 1 + len(words)
        self._labels = {label: row for row, label in enumerate(labels, 1)}
        self._words = {word: row for row, word in enumerate(words, 1)}

    @classmethod
    def of(cls, labels: Sequence[str], words: Iterable[str]) -> "TreeSymbols":
        """A rare word stands for all of its shape and ending, or else of its shape."""
        left, kept = {_spellings(word) + (word,): count for word, count in Counter(words).items()}, set()
        for level, most in enumerate((MOST_WORDS, MOST_WORDS // 10, MOST_WORDS // 50)):
            counts: Counter[str] = Counter()
            for spellings, count in left.items():
                counts[spellings[level]] += count
            kept |= {spelling for spelling, count in counts.most_common(most) if count >= LEAST_COUNT}
            left = {spellings: count for spellings, count in left.items() if spellings[level] not in kept}
        return cls(labels, sorted(kept))

    def steps(self, nbest: NBest) -> np.ndarray:
        labels = np.array([self._labels.get(name, UNKNOWN) for name in nbest.names], np.int32)
        words = np.array([self._row(word) for word in nbest.words], np.int32)
        return linearise(nbest.nodes, nbest.bounds, labels, words)

    def _row(self, word: str) -> int:
        return next((self._words[known] for known in _spellings(word) if known in self._words), UNKNOWN)
