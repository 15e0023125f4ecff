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
    NO_CHAIN. So each tree has exactly one derivation. The goal of a forest is its last item.
    """

    items: np.ndarray  # int32 (items, 3)
    first_edge: np.ndarray  # int32 (items + 1,): item i is built by edges first_edge[i]:first_edge[i + 1]
    edges: np.ndarray  # int32 (edges, 4)
    bonus: np.ndarray  # float32 (edges,): a log factor that is the same for all substates

    @property
    def heads(self) -> np.ndarray:
        """The item that each edge builds."""
        return np.repeat(np.arange(len(self.items)), np.diff(self.first_edge))
