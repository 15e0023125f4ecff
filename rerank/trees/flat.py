"""Trees and n-best lists as flat arrays.

A tree is an int32 array with a row for each node, in preorder, and the columns below. Row 0 is the root.
Tags are the nodes without children; words are not nodes.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from rerank.trees.scheme import PENN, Scheme

LABEL = 0  # index into `names`
START = 1  # first word
END = 2  # one past the last word
PARENT = 3  # row of the parent, counted from the tree's own root; -1 for the root

ROOT_LABEL = "TOP"
FOREIGN = "foreign"  # the column of a list that holds another parser's own score
GIVEN = f"{FOREIGN}: "  # starts the name of any other score that came with a list
Functions = tuple[str, ...]  # a phrase's function tags, such as ("LOC", "PRD")


def tag_mask(nodes: np.ndarray) -> np.ndarray:
    """Which rows are tags, for one tree or for several laid end to end."""
    mask = np.ones(len(nodes), dtype=bool)
    mask[:-1] = (nodes[1:, START] != nodes[:-1, START]) | (nodes[1:, PARENT] < 0)
    return mask


def with_parents(brackets: Iterable[Sequence[int]]) -> np.ndarray:
    """The nodes of the tree whose labels, starts and ends these are, in preorder."""
    nodes: list[tuple[int, int, int, int]] = []
    ancestors: list[int] = []
    for label, start, end in brackets:
        while ancestors and nodes[ancestors[-1]][END] <= start:
            ancestors.pop()
        nodes.append((label, start, end, ancestors[-1] if ancestors else -1))
        ancestors.append(len(nodes) - 1)
    return np.array(nodes, np.int32)


@dataclass(frozen=True, eq=False)
class FlatTree:
    words: Sequence[str]
    names: tuple[str, ...]  # may hold labels that this tree does not use, and the same label twice
    nodes: np.ndarray  # int32 (nodes, 4)
    functions: Sequence[Functions] | None = None  # of each node, if the tree came with any
    scheme: Scheme = PENN

    @property
    def node_functions(self) -> list[Functions]:
        return [()] * len(self.nodes) if self.functions is None else list(self.functions)

    def subtree(self, row: int) -> "FlatTree":
        start, end = self.nodes[row, START : END + 1].tolist()
        nodes = self.nodes[row : row + np.searchsorted(self.nodes[row:, START], end)] - (0, start, start, row)
        nodes[0, PARENT] = -1
        return FlatTree(self.words[start:end], self.names, nodes.astype(np.int32))

    def relabelled(self, functions: Sequence[Functions] | None = None, root: str = ROOT_LABEL) -> "FlatTree":
        """With these function tags in its labels, as in NP-SBJ, and this label at its root."""
        if functions is None and root == ROOT_LABEL:
            return self
        names, nodes = [*self.names, root], self.nodes.copy()
        nodes[0, LABEL] = len(self.names)
        for row, tags in enumerate(() if functions is None else functions):
            if tags:
                names.append("-".join((names[nodes[row, LABEL]], *tags)))
                nodes[row, LABEL] = len(names) - 1
        return FlatTree(self.words, tuple(names), nodes)

    @property
    def tags(self) -> list[str]:
        return [self.names[label] for label in self.nodes[tag_mask(self.nodes), LABEL].tolist()]


class Labelled(Protocol):
    """A tree, or several laid end to end."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def nodes(self) -> np.ndarray: ...

    @property
    def scheme(self) -> Scheme: ...


def join_trees(trees: Sequence[Labelled]) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """Lay trees end to end over one sorted table of the labels in use: (names, nodes, bounds)."""
    tables = {tree.names: 0 for tree in trees}
    every_name: list[str] = []
    for table in tables:
        tables[table] = len(every_name)
        every_name += table
    sizes = [len(tree.nodes) for tree in trees]
    nodes = np.concatenate([tree.nodes for tree in trees])
    labels = nodes[:, LABEL] + np.repeat([tables[tree.names] for tree in trees], sizes)
    names = tuple(sorted({every_name[label] for label in np.flatnonzero(np.bincount(labels)).tolist()}))
    position = {name: index for index, name in enumerate(names)}
    nodes[:, LABEL] = np.array([position.get(name, -1) for name in every_name])[labels]
    return names, nodes, np.cumsum([0, *sizes], dtype=np.int32)


def trees_at(nodes: np.ndarray, bounds: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and bounds of the chosen trees, in that order."""
    starts = bounds[chosen]
    sizes, new_bounds = bounds[chosen + 1] - starts, np.zeros(len(chosen) + 1, np.int32)
    np.cumsum(sizes, out=new_bounds[1:])
    rows = (starts - new_bounds[:-1]).repeat(sizes) + np.arange(new_bounds[-1])
    return nodes.take(rows, axis=0), new_bounds


@dataclass(frozen=True, eq=False)
class NBest:
    """Candidate trees over the same words, laid end to end, with named columns of scores."""

    words: Sequence[str]
    names: tuple[str, ...]
    nodes: np.ndarray  # int32 (nodes of all candidates, 4)
    bounds: np.ndarray  # int32 (candidates + 1,): candidate k is nodes[bounds[k]:bounds[k + 1]]
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # float64 (candidates,); higher is better
    scheme: Scheme = PENN

    @classmethod
    def of(cls, trees: Sequence[FlatTree], scores: dict[str, np.ndarray] | None = None) -> "NBest":
        return cls(trees[0].words, *join_trees(trees), scores or {}, trees[0].scheme)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, rank: int) -> FlatTree:
        rank = range(len(self))[rank]
        return FlatTree(
            self.words, self.names, self.nodes[self.bounds[rank] : self.bounds[rank + 1]], None, self.scheme
        )

    def __iter__(self) -> Iterator[FlatTree]:
        return (self[rank] for rank in range(len(self)))

    @property
    def sentences(self) -> list[Sequence[str]]:
        """This and the next two make it a batch of one."""
        return [self.words]

    @property
    def first_word(self) -> np.ndarray:
        return np.array([0, len(self.words)], np.int32)

    @property
    def first_candidate(self) -> np.ndarray:
        return np.array([0, len(self)], np.int32)

    def take(self, ranks: np.ndarray) -> "NBest":
        """The candidates at `ranks`, in that order."""
        nodes, bounds = trees_at(self.nodes, self.bounds, ranks)
        scores = {name: column[ranks] for name, column in self.scores.items()}
        return replace(self, nodes=nodes, bounds=bounds, scores=scores)

    def distinct(self) -> "NBest":
        """Without the candidates that repeat an earlier one."""
        number = {name: label for label, name in enumerate(self.names)}
        nodes, bounds = self.nodes.copy(), self.bounds.tolist()
        nodes[:, LABEL] = np.array([number[name] for name in self.names])[nodes[:, LABEL]]
        first = {nodes[bounds[k] : bounds[k + 1]].tobytes(): k for k in reversed(range(len(self)))}
        return self.take(np.array(sorted(first.values())))
