"""Training trees as arrays, dealt into batches of sentences of nearly equal length."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rerank.neural.training.feeds import Feed
from rerank.trees.binarise import labelled_spans
from rerank.trees.flat import FlatTree

NO_TAG = -100  # the target that torch's cross entropy ignores
BATCHES_PER_EPOCH = 200
Labels = tuple[Sequence[Any], Sequence[Any]]  # a network's tags and chains


class Batch(NamedTuple):
    inputs: tuple[np.ndarray, ...]  # the encoder's
    lengths: np.ndarray  # int64 (batch,)
    spans: np.ndarray  # int64 (m, 3): sentence, start, end
    chains: np.ndarray  # int64 (m,)
    tags: np.ndarray  # int64 (n, batch)


def batch_size_within(limits: tuple[int, int], sizes: np.ndarray) -> int:
    return int(np.clip(sizes.sum() // BATCHES_PER_EPOCH, *limits))


def deal(sizes: np.ndarray, batch_size: int, random: np.random.Generator) -> list[np.ndarray]:
    """One epoch, in a random order: the items of each batch, whose sizes add up to about `batch_size`."""
    order = np.argsort(sizes + random.uniform(0, 3, len(sizes)))
    groups = np.split(order, np.flatnonzero(np.diff(np.cumsum(sizes[order]) // batch_size)) + 1)
    return [groups[index] for index in random.permutation(len(groups))]


class Examples:
    def __init__(
        self, trees: Sequence[FlatTree], feed: Feed, batch_sizes: tuple[int, int], known: Labels | None = None
    ) -> None:
        """`batch_sizes` are the smallest and the largest, in the feed's units.

        With `known` tags and chains, any others are not learned.
        """
        self._feed = feed
        self.lengths = np.array([len(tree.words) for tree in trees])
        self.batch_size = batch_size_within(batch_sizes, feed.sizes)
        tags, chains = ({label: number for number, label in enumerate(each)} for each in known or ([], [()]))

        def number(table: dict[Any, int], label: Any) -> int:
            return table.get(label, NO_TAG) if known else table.setdefault(label, len(table))

        self._tags, self._spans = [], []
        for tree in trees:
            self._tags.append(np.array([number(tags, tag) for tag in tree.tags]))
            spans = [
                (start, end, number(chains, chain[:-1] if end == start + 1 else chain))
                for start, end, chain in labelled_spans(tree)
            ]
            self._spans.append(np.array(spans, np.int32))
        self.tags, self.chains = list(tags), list(chains)

    def checksum(self) -> int:
        total = 0
        for sentences in self.deal(np.random.default_rng(0)):
            batch = self.batch(sentences)
            total = zlib.crc32(np.concatenate([*batch.inputs, *batch[1:]], axis=None).tobytes(), total)
        return total

    def deal(self, random: np.random.Generator) -> list[np.ndarray]:
        return deal(self._feed.sizes, self.batch_size, random)

    def batch(self, sentences: np.ndarray) -> Batch:
        lengths = self.lengths[sentences]
        tags = np.full((lengths.max(), len(sentences)), NO_TAG)
        for column, (sentence, length) in enumerate(zip(sentences.tolist(), lengths.tolist(), strict=True)):
            tags[:length, column] = self._tags[sentence]
        spans = np.concatenate([self._spans[sentence] for sentence in sentences], dtype=np.int64)
        columns = np.repeat(np.arange(len(sentences)), 2 * lengths - 1)
        return Batch(
            self._feed.batch(sentences),
            lengths,
            np.column_stack([columns, spans[:, :2]]),
            spans[:, 2].copy(),
            tags,
        )
