"""Training trees as arrays, dealt into batches of sentences of nearly equal length."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rerank.base.batching import owners_of
from rerank.neural.training.feeds import Feed
from rerank.trees.batch import ListBatch
from rerank.trees.binarise import binarise, chains_of
from rerank.trees.flat import LABEL, START, tag_mask, trees_at
from rerank.trees.heads import governors_of

UNKNOWN = -100  # the target that torch's cross entropy ignores
BATCHES_PER_EPOCH = 200
WEIGHT = "weight"  # a column: each tree's share of its sentence, if a sentence has several


class Labels(NamedTuple):
    tags: list[str]
    chains: list[tuple[str, ...]]

    @classmethod
    def of(cls, trees: ListBatch) -> "Labels":
        tags = dict.fromkeys(trees.names[tag] for tag in trees.nodes[tag_mask(trees.nodes), LABEL].tolist())
        chains = chains_of(trees.names, trees.nodes, binarise(trees.nodes))[0]
        return cls(list(tags), list(dict.fromkeys([(), *chains])))


class Batch(NamedTuple):
    inputs: tuple[np.ndarray, ...]  # the encoder's
    lengths: np.ndarray  # int64 (batch,)
    spans: np.ndarray  # int64 (m, 4): sentence, start, end, chain
    span_weights: np.ndarray  # float32 (m,)
    words: np.ndarray  # int64 (w, 4): sentence, position, tag, governor
    word_weights: np.ndarray  # float32 (w,)


def batch_size_within(limits: tuple[int, int], total: float) -> int:
    return int(np.clip(total // BATCHES_PER_EPOCH, *limits))


def deal(sizes: np.ndarray, batch_size: int, random: np.random.Generator) -> list[np.ndarray]:
    """One epoch, in a random order: the items of each batch, whose sizes add up to about `batch_size`."""
    order = np.argsort(sizes + random.uniform(0, 3, len(sizes)))
    groups = np.split(order, np.flatnonzero(np.diff(np.cumsum(sizes[order]) // batch_size)) + 1)
    return [groups[index] for index in random.permutation(len(groups))]


class Examples:
    """Tags and chains that `labels` lacks are not learned."""

    def __init__(self, lists: ListBatch, feed: Feed, labels: Labels) -> None:
        self.feed, self._lengths = feed, np.diff(lists.first_word).astype(np.int64)
        nodes, trees, steps = lists.nodes, owners_of(lists.bounds), binarise(lists.nodes)
        weights = lists.scores.get(WEIGHT, np.ones(len(lists.owners))).astype(np.float32)

        def table(rows: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, ...]:
            bounds = np.searchsorted(lists.owners[trees[rows]], np.arange(len(lists.sentences) + 1))
            return np.column_stack([nodes[rows, START], *columns]), weights[trees[rows]], bounds

        chains, chain_of_step = chains_of(lists.names, nodes, steps)
        self._spans = table(steps[:, 0], steps[:, 2], _numbers(chains, labels.chains)[chain_of_step])
        tags = np.flatnonzero(tag_mask(nodes))
        governors = governors_of(nodes, lists.heads)
        self._words = table(tags, _numbers(lists.names, labels.tags)[nodes[tags, LABEL]], governors)

    def batch(self, sentences: np.ndarray) -> Batch:
        parts = []
        for rows, weights, bounds in (self._spans, self._words):
            chosen, own = trees_at(rows, bounds, sentences)
            parts += [np.column_stack([owners_of(own), chosen]).astype(np.int64)]
            parts += [trees_at(weights, bounds, sentences)[0]]
        return Batch(self.feed.batch(sentences), self._lengths[sentences], *parts)


def _numbers(found: Sequence[Any], known: Sequence[Any]) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(known)}
    return np.array([numbers.get(label, UNKNOWN) for label in found], np.int32)
