"""Training trees as arrays, dealt into batches of sentences of nearly equal length."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rerank.neural.vocabulary import BEGIN, CLUES_PER_WORD, END, Vocabulary
from rerank.trees.binarise import labelled_spans
from rerank.trees.flat import FlatTree

NO_TAG = -100  # the target that torch's cross entropy ignores
BATCHES_PER_EPOCH = 200
BATCH_WORDS = (100, 8000)  # fewest and most


class Batch(NamedTuple):
    """Shorter sentences repeat their end mark, which spares the LSTM the slow path for ragged input."""

    inputs: np.ndarray  # int64 (n + 2, batch, 1 + clues)
    lengths: np.ndarray  # int64 (batch,)
    spans: np.ndarray  # int64 (m, 3): sentence, start, end
    chains: np.ndarray  # int64 (m,)
    tags: np.ndarray  # int64 (n, batch)


class Examples:
    def __init__(self, trees: Sequence[FlatTree]) -> None:
        self.vocabulary = Vocabulary.of(word for tree in trees for word in tree.words)
        self.lengths = np.array([len(tree.words) for tree in trees])
        self.batch_words = int(np.clip(self.lengths.sum() // BATCHES_PER_EPOCH, *BATCH_WORDS))
        words: dict[str, int] = {}
        tags: dict[str, int] = {}
        chains: dict[tuple[str, ...], int] = {(): 0}
        self._words, self._tags, self._spans = [], [], []
        for tree in trees:
            self._words.append(
                np.array([words.setdefault(word, len(words) + END + 1) for word in tree.words])
            )
            self._tags.append(np.array([tags.setdefault(tag, len(tags)) for tag in tree.tags]))
            spans = [
                (start, end, chains.setdefault(chain[:-1] if end == start + 1 else chain, len(chains)))
                for start, end, chain in labelled_spans(tree)
            ]
            self._spans.append(np.array(spans, np.int32))
        marks = [[row] * (1 + CLUES_PER_WORD) for row in range(END + 1)]
        self._rows = np.array([*marks, *map(self.vocabulary.rows, words)])
        self.tags, self.chains = list(tags), list(chains)

    def checksum(self) -> int:
        return zlib.crc32(
            np.concatenate([self._rows, *self._words, *self._tags, *self._spans], axis=None).tobytes()
        )

    def deal(self, random: np.random.Generator) -> list[np.ndarray]:
        """One epoch: the sentences of each batch, in a random order."""
        order = np.argsort(self.lengths + random.uniform(0, 3, len(self.lengths)))
        groups = np.split(
            order, np.flatnonzero(np.diff(np.cumsum(self.lengths[order]) // self.batch_words)) + 1
        )
        return [groups[index] for index in random.permutation(len(groups))]

    def batch(self, sentences: np.ndarray) -> Batch:
        lengths = self.lengths[sentences]
        words = np.full((lengths.max() + 2, len(sentences)), END)
        words[0] = BEGIN
        tags = np.full((lengths.max(), len(sentences)), NO_TAG)
        for column, (sentence, length) in enumerate(zip(sentences.tolist(), lengths.tolist(), strict=True)):
            words[1 : length + 1, column], tags[:length, column] = self._words[sentence], self._tags[sentence]
        spans = np.concatenate([self._spans[sentence] for sentence in sentences], dtype=np.int64)
        columns = np.repeat(np.arange(len(sentences)), 2 * lengths - 1)
        return Batch(
            self._rows[words], lengths, np.column_stack([columns, spans[:, :2]]), spans[:, 2].copy(), tags
        )
