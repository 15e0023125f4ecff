"""What the span network learns from, and in what order. Model-labelled trees wait on disk."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rerank.neural.training.batches import WEIGHT, Batch, Examples, Labels, batch_size_within, deal
from rerank.neural.training.feeds import Feed
from rerank.trees.batch import ListBatch
from rerank.trees.flat import FlatTree

BOXES_A_ROUND = 12  # so many are in memory together, and are mixed
LABELLED_PER_GOLD = 4  # the treebank is repeated until there are about so many
MOST_REPEATS = 5  # as in McClosky, Charniak and Johnson (2006)


class Box(NamedTuple):
    """Some model-labelled sentences, each with its likeliest trees and their weights."""

    name: str  # differs if the contents do
    sentences: int
    words: int
    load: Callable[[], ListBatch]


def repeats_of(trees: Sequence[FlatTree], boxes: Sequence[Box]) -> int:
    wanted = round(sum(box.sentences for box in boxes) / len(trees) / LABELLED_PER_GOLD)
    return min(max(wanted, 1), MOST_REPEATS)


def words_an_epoch(trees: Sequence[FlatTree], boxes: Sequence[Box]) -> int:
    return repeats_of(trees, boxes) * sum(len(tree.words) for tree in trees) + sum(box.words for box in boxes)


@dataclass(frozen=True, eq=False)
class Round:
    """A part of an epoch."""

    boxes: np.ndarray
    trees: np.ndarray
    batches: int
    seed: int


class Course:
    def __init__(
        self,
        trees: Sequence[FlatTree],
        boxes: Sequence[Box],
        feed_for: Callable[[Sequence[Sequence[str]]], Feed],
        batch_sizes: tuple[int, int],
        labels: Labels | None = None,
    ) -> None:
        """`batch_sizes` are the smallest and the largest, in a feed's units."""
        self._trees, self._boxes, self._feed_for = trees, boxes, feed_for
        gold = ListBatch.of_trees(trees)
        self.labels = labels or Labels.of(gold)
        self._gold = Examples(gold, feed_for(gold.sentences), self.labels)
        self._units_a_word = self._gold.feed.sizes.sum() / gold.first_word[-1]
        self.batch_size = batch_size_within(batch_sizes, self._units_a_word * words_an_epoch(trees, boxes))
        self._open: dict[Round, tuple[Examples, list[np.ndarray]]] = {}

    def checksum(self) -> int:
        total = zlib.crc32(repr([box.name for box in self._boxes]).encode())
        for sentences in deal(self._gold.feed.sizes, self.batch_size, np.random.default_rng(0)):
            batch = self._gold.batch(sentences)
            total = zlib.crc32(np.concatenate([*batch.inputs, *batch[1:]], axis=None).tobytes(), total)
        return total

    def deal(self, random: np.random.Generator) -> list[tuple[Round, int]]:
        """The batches of one epoch. Each round has its share of the treebank."""
        count, rounds = max(-(-len(self._boxes) // BOXES_A_ROUND), 1), []
        gold = [random.permutation(len(self._trees)) for _ in range(repeats_of(self._trees, self._boxes))]
        shares = np.array_split(random.permutation(len(self._boxes)), count)
        for boxes, trees in zip(shares, np.array_split(np.concatenate(gold), count), strict=True):
            labelled = self._units_a_word * sum(self._boxes[box].words for box in boxes)
            batches = int((labelled + self._gold.feed.sizes[trees].sum()) // self.batch_size) + 1
            rounds.append(Round(boxes, trees, batches, int(random.integers(2**63))))
        return [(each, number) for each in rounds for number in range(each.batches)]

    def batch(self, place: tuple[Round, int]) -> Batch:
        now, number = place
        if now not in self._open:
            self._open.clear()
            examples = self._examples(now) if self._boxes else self._gold
            size = int(examples.feed.sizes.sum()) // now.batches + 1
            self._open[now] = examples, deal(examples.feed.sizes, size, np.random.default_rng(now.seed))
        examples, batches = self._open[now]
        return examples.batch(batches[number % len(batches)])  # long sentences can leave fewer of them

    def _examples(self, now: Round) -> Examples:
        parts = [self._boxes[box].load() for box in now.boxes]
        if len(now.trees):
            gold = ListBatch.of_trees([self._trees[tree] for tree in now.trees])
            parts.append(replace(gold, scores={WEIGHT: np.ones(len(now.trees))}))
        lists = ListBatch.of(parts)
        return Examples(lists, self._feed_for(lists.sentences), self.labels)
