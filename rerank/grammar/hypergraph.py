"""The one shape shared by a pruned forest, a batch of gold trees and the candidates of an n-best list."""

from typing import NamedTuple

import numpy as np

# Columns of `items`.
SYMBOL, ITEM_START, ITEM_END = range(3)
# Columns of `edges`. LEFT and RIGHT are items, or -1.
RULE, LEFT, RIGHT, ENTRY = range(4)
# What RULE holds when it is no rule of the grammar.
WORD = -1  # a tag over its word; ENTRY is the lexicon's entry for the two
NO_CHAIN = -2  # the span has no unary chain: LEFT passes up unchanged
UNSEEN = -3  # a step of a given tree that the grammar lacks


class Hypergraph(NamedTuple):
    """Items come after their children. Each span has two layers of them.

    A lower item is built by a binary rule or from a word, and an upper item by a whole unary chain or by
    NO_CHAIN. So each tree has exactly one derivation.
    """

    items: np.ndarray  # int32 (items, 3)
    first_edge: np.ndarray  # int32 (items + 1,): item i is built by edges first_edge[i]:first_edge[i + 1]
    edges: np.ndarray  # int32 (edges, 4)
    bonus: np.ndarray  # float32 (edges,): a log factor that is the same for all substates

    @classmethod
    def empty(cls, items: int, edges: int) -> "Hypergraph":
        """Room for a kernel to fill."""
        first_edge = np.empty(items + 1, np.int32)
        first_edge[0] = 0
        return cls(
            np.empty((items, 3), np.int32),
            first_edge,
            np.empty((edges, 4), np.int32),
            np.empty(edges, np.float32),
        )

    def cut(self, items: int) -> "Hypergraph":
        """The first so many items."""
        edges = self.first_edge[items]
        return Hypergraph(
            self.items[:items], self.first_edge[: items + 1], self.edges[:edges], self.bonus[:edges]
        )

    @property
    def heads(self) -> np.ndarray:
        """The item that each edge builds."""
        return np.repeat(np.arange(len(self.items)), np.diff(self.first_edge))


class Forests(NamedTuple):
    """The forests of several sentences, end to end, with words counted through them all.

    A forest's goal is its last item. A sentence with no items has no parse.
    """

    graph: Hypergraph
    first_item: np.ndarray  # int32 (sentences + 1,)

    @property
    def has_parse(self) -> np.ndarray:
        return self.first_item[1:] > self.first_item[:-1]
