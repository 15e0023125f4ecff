"""The n-best lists of several sentences, laid end to end so that a kernel is called once for them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from rerank.base.batching import bounds_of, owners_of
from rerank.trees.flat import FlatTree, Labelled, NBest, join_trees, trees_at
from rerank.trees.heads import Heads, find_heads
from rerank.trees.scheme import PENN, Scheme


@dataclass(frozen=True, eq=False)
class ListBatch:
    sentences: Sequence[Sequence[str]]
    names: tuple[str, ...]
    nodes: np.ndarray  # int32 (nodes, 4); words are counted within each sentence
    bounds: np.ndarray  # int32 (candidates + 1,), into `nodes`
    first_candidate: np.ndarray  # int32 (lists + 1,); no list is empty
    scores: dict[str, np.ndarray]  # float64 (candidates,)
    scheme: Scheme = PENN

    @classmethod
    def of(cls, parts: Sequence["Lists"]) -> "ListBatch":
        """The scores are those that the first part has."""
        if len(parts) == 1 and isinstance(parts[0], ListBatch):
            return parts[0]
        return cls(
            [words for part in parts for words in part.sentences],
            *_names_and_nodes(parts),
            _joined([part.bounds for part in parts]),
            _joined([part.first_candidate for part in parts]),
            {name: np.concatenate([part.scores[name] for part in parts]) for name in parts[0].scores},
            parts[0].scheme,
        )

    @classmethod
    def of_trees(cls, trees: Sequence[FlatTree]) -> "ListBatch":
        """A list for each."""
        bounds, first_candidate = bounds_of(len(tree.nodes) for tree in trees), bounds_of([1] * len(trees))
        return cls(
            [tree.words for tree in trees],
            *_names_and_nodes(trees),
            bounds,
            first_candidate,
            {},
            trees[0].scheme,
        )

    @cached_property
    def words(self) -> list[str]:
        return list(chain.from_iterable(self.sentences))

    @cached_property
    def first_word(self) -> np.ndarray:
        return bounds_of(map(len, self.sentences))

    @cached_property
    def owners(self) -> np.ndarray:
        """The list of each candidate."""
        return owners_of(self.first_candidate)

    @cached_property
    def heads(self) -> Heads:
        return find_heads(self)

    def lists(self) -> Iterator[NBest]:
        """Copies, so that keeping one list does not keep the batch."""
        firsts, scores = self.first_candidate.tolist(), np.array(list(self.scores.values()), ndmin=2)
        rows = self.bounds[self.first_candidate].tolist()
        for words, first, last, top, end in zip(
            self.sentences, firsts, firsts[1:], rows, rows[1:], strict=False
        ):
            columns = dict(zip(self.scores, scores[:, first:last].copy(), strict=False))
            yield NBest(
                words,
                self.names,
                self.nodes[top:end].copy(),
                self.bounds[first : last + 1] - top,
                columns,
                self.scheme,
            )

    def take(self, candidates: np.ndarray) -> "ListBatch":
        """Those candidates, which must come list by list. A list with none of them is left out."""
        sizes = np.bincount(self.owners[candidates]).tolist()
        return ListBatch(
            [words for words, size in zip(self.sentences, sizes, strict=False) if size],
            self.names,
            *trees_at(self.nodes, self.bounds, candidates),
            bounds_of(filter(None, sizes)),
            {name: column[candidates] for name, column in self.scores.items()},
            self.scheme,
        )


Lists = ListBatch | NBest  # one list is a batch of one


def each_list(lists: Lists) -> Iterator[NBest]:
    return iter([lists]) if isinstance(lists, NBest) else lists.lists()


def heads_of(lists: Lists) -> Heads:
    """A batch keeps them for the next scorer. A list does not, since training holds thousands."""
    return find_heads(lists) if isinstance(lists, NBest) else lists.heads


def _names_and_nodes(parts: Sequence[Labelled]) -> tuple[tuple[str, ...], np.ndarray]:
    if all(part.names is parts[0].names for part in parts):  # as one model's are
        return parts[0].names, np.concatenate([part.nodes for part in parts])
    return join_trees(parts)[:2]


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    sizes = np.concatenate([[0], *(bounds[1:] - bounds[:-1] for bounds in parts)])
    return sizes.cumsum(dtype=np.int32)
