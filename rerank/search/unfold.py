"""Spelling out substates as items, for a grammar in which each tree has one derivation.

The weights of the unfolded forest add up to true log probabilities, so k-best lists trees in that order.
"""

import math
from typing import Any

import numpy as np

from rerank.base.kernels import inlined, kernel
from rerank.grammar.hypergraph import ENTRY, LEFT, NO_CHAIN, RIGHT, RULE, WORD, Forests, Hypergraph
from rerank.grammar.substates import Grammar


@inlined
def _expansion(forest: Hypergraph, grammar: Grammar, edge: int, x: int) -> tuple[float, Any, Any]:
    """The probability of an edge under substate x, and the substates that it gives its children."""
    rule = forest.edges[edge, RULE]
    if rule == WORD:
        return grammar.affinity[forest.edges[edge, ENTRY], x], 0, 0
    if rule == NO_CHAIN:
        return 1.0, x, 0
    for row in range(grammar.first_row[rule], grammar.first_row[rule + 1]):
        if grammar.weights[row, x] > 0:
            return (
                grammar.weights[row, x],
                np.int64(grammar.children[row, 0]),
                np.int64(grammar.children[row, 1]),
            )
    return 0.0, 0, 0


def unfold(forests: Forests, grammar: Grammar) -> tuple[Forests, np.ndarray]:
    """The unfolded forests, and float64 (1, edges): the log probability of each of their edges."""
    # By item and substate. The last row is for missing children.
    number = np.full((len(forests.graph.items) + 1, grammar.weights.shape[1]), -1, np.int32)
    number[forests.first_item[1:][forests.has_parse] - 1, 0] = 0
    graph, weights = _unfold(forests.graph, grammar, number)
    return Forests(graph, number[forests.first_item - 1, 0] + 1), weights[None]


@kernel
def _unfold(forest: Hypergraph, grammar: Grammar, number: np.ndarray) -> tuple[Hypergraph, np.ndarray]:
    """`number` comes with 0 for each goal, and gets the new number of each substate that one reaches."""
    items, first_edge, edges, bonus = forest
    width = grammar.weights.shape[1]
    item_count = edge_count = 0
    for item in range(len(items) - 1, -1, -1):
        for x in range(width):
            if number[item, x] == 0:
                item_count += 1
                for edge in range(first_edge[item], first_edge[item + 1]):
                    _, y, z = _expansion(forest, grammar, edge, x)
                    number[edges[edge, LEFT], y] = number[edges[edge, RIGHT], z] = 0
                    edge_count += 1
    number[len(items), 0] = -1
    new_items, new_first = np.empty((item_count, 3), np.int32), np.zeros(item_count + 1, np.int32)
    new_edges, new_bonus = np.empty((edge_count, 4), np.int32), np.empty(edge_count, np.float32)
    weights = np.empty(edge_count)
    new_item = new = 0
    for item in range(len(items)):
        for x in range(width):
            if number[item, x] < 0:
                continue
            for edge in range(first_edge[item], first_edge[item + 1]):
                probability, y, z = _expansion(forest, grammar, edge, x)
                new_edges[new, RULE], new_edges[new, ENTRY] = edges[edge, RULE], edges[edge, ENTRY]
                new_edges[new, LEFT], new_edges[new, RIGHT] = (
                    number[edges[edge, LEFT], y],
                    number[edges[edge, RIGHT], z],
                )
                new_bonus[new] = bonus[edge]
                weights[new] = math.log(max(probability, 1e-30)) + bonus[edge]
                new += 1
            for column in range(3):
                new_items[new_item, column] = items[item, column]
            number[item, x] = new_item
            new_item += 1
            new_first[new_item] = new
    return Hypergraph(new_items, new_first, new_edges, new_bonus), weights
