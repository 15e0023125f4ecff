"""Exact, lazy k-best over a forest with additive edge weights (Huang and Chiang 2005, algorithm 3)."""

from typing import NamedTuple

import numpy as np

from rerank.base.kernels import inlined, kernel
from rerank.grammar.hypergraph import ENTRY, ITEM_END, LEFT, RIGHT, RULE, Hypergraph

# A derivation is a row of these. Derivation i is the best one of item i.
_ITEM, _EDGE, _LEFT, _RIGHT, _NEXT, _HEAP_LEFT, _HEAP_RIGHT = range(7)
_NONE, _NOT_YET = -1, -2


class Derivations(NamedTuple):
    """Trees that share their equal subtrees: a hypergraph with one edge for each item."""

    graph: Hypergraph
    roots: np.ndarray  # int32 (trees,)
    source: np.ndarray  # int32 (items,): each edge's number in the forest


@inlined
def _merge(table: np.ndarray, scores: np.ndarray, one: int, other: int) -> int:
    """Merge two skew heaps of derivations and return the top."""
    top = tail = _NONE
    while one != _NONE and other != _NONE:
        if scores[other] > scores[one]:
            one, other = other, one
        if tail == _NONE:
            top = one
        else:
            table[tail, _HEAP_LEFT] = one
        tail, one = one, table[one, _HEAP_RIGHT]
        table[tail, _HEAP_RIGHT] = table[tail, _HEAP_LEFT]
    rest = max(one, other)
    if tail == _NONE:
        return rest
    table[tail, _HEAP_LEFT] = rest
    return top


@inlined
def _write(table: np.ndarray, row: int, item: int, edge: int, left: int, right: int) -> None:
    table[row, _ITEM], table[row, _EDGE], table[row, _LEFT], table[row, _RIGHT] = item, edge, left, right
    table[row, _NEXT], table[row, _HEAP_LEFT], table[row, _HEAP_RIGHT] = _NOT_YET, _NONE, _NONE


@kernel
def k_best(forest: Hypergraph, weights: np.ndarray, k: int) -> Derivations:
    """The k best derivations of the last item, best first. weights: float64 (edges,)."""
    items, first_edge, edges, bonus = forest
    goal = len(items) - 1
    tree_size = 4 * items[goal, ITEM_END]
    room = len(edges) + 2 * min(k * tree_size, k * len(items)) + 1
    table, scores = np.empty((room, 7), np.int32), np.empty(room)
    scores[-1] = 0  # of a missing child
    for item in range(len(items)):
        for edge in range(first_edge[item], first_edge[item + 1]):
            left, right = edges[edge, LEFT], edges[edge, RIGHT]
            score = weights[edge] + scores[left] + scores[right]
            if edge == first_edge[item] or score > scores[item]:
                scores[item] = score
                _write(table, item, item, edge, left, right)

    heaps, stack = np.full(len(items), _NONE), np.empty(tree_size + 1, np.int64)
    roots = np.empty(k, np.int32)
    roots[0], found, used = goal, 1, len(items)
    while found < k:
        stack[0], depth = roots[found - 1], 1
        while depth:
            row = stack[depth - 1]
            item, edge, left, right = (
                table[row, _ITEM],
                table[row, _EDGE],
                table[row, _LEFT],
                table[row, _RIGHT],
            )
            # The left child moves on only beside the best right child, so no pair of children comes twice.
            moves_left = left >= 0 and right <= goal
            if right >= 0 and table[right, _NEXT] == _NOT_YET:
                stack[depth], depth = right, depth + 1
                continue
            if moves_left and table[left, _NEXT] == _NOT_YET:
                stack[depth], depth = left, depth + 1
                continue
            fresh = used
            for other in range(first_edge[item], first_edge[item + 1] if row == item else 0):
                if other != edge:
                    _write(table, used, item, other, edges[other, LEFT], edges[other, RIGHT])
                    used += 1
            if right >= 0 and table[right, _NEXT] >= 0:
                _write(table, used, item, edge, left, table[right, _NEXT])
                used += 1
            if moves_left and table[left, _NEXT] >= 0:
                _write(table, used, item, edge, table[left, _NEXT], right)
                used += 1
            for new in range(fresh, used):
                scores[new] = (
                    weights[table[new, _EDGE]] + scores[table[new, _LEFT]] + scores[table[new, _RIGHT]]
                )
                heaps[item] = _merge(table, scores, heaps[item], new)
            best = table[row, _NEXT] = heaps[item]
            if best != _NONE:
                heaps[item] = _merge(
                    table, scores, np.int64(table[best, _HEAP_LEFT]), np.int64(table[best, _HEAP_RIGHT])
                )
            depth -= 1
        roots[found] = table[roots[found - 1], _NEXT]
        if roots[found] == _NONE:
            break
        found += 1

    number = np.full(used + 1, -1)  # so that a missing child stays -1
    for rank in range(found):
        number[roots[rank]] = 0
    size = 0
    for row in range(used - 1, -1, -1):
        if number[row] == 0:
            number[table[row, _LEFT]] = number[table[row, _RIGHT]] = 0
            size += 1
    number[used] = -1
    graph = Hypergraph(
        np.empty((size, 3), np.int32),
        np.empty(size + 1, np.int32),
        np.empty((size, 4), np.int32),
        np.empty(size, np.float32),
    )
    source = np.empty(size, np.int32)
    graph.first_edge[0] = size = 0
    for row in range(used):
        if number[row] == 0:
            number[row], edge = size, table[row, _EDGE]
            for column in range(3):
                graph.items[size, column] = items[table[row, _ITEM], column]
            graph.edges[size, RULE], graph.edges[size, ENTRY] = edges[edge, RULE], edges[edge, ENTRY]
            graph.edges[size, LEFT], graph.edges[size, RIGHT] = (
                number[table[row, _LEFT]],
                number[table[row, _RIGHT]],
            )
            graph.bonus[size], source[size] = bonus[edge], edge
            size += 1
            graph.first_edge[size] = size
    for rank in range(found):
        roots[rank] = number[roots[rank]]
    return Derivations(graph, roots[:found], source)


@kernel
def tree_sums(graph: Hypergraph, roots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The sum of the edges' weights in each tree of a graph with one edge for each item. weights: float64."""
    sums = np.zeros(len(weights) + 1)
    for item in range(len(weights)):
        sums[item] = weights[item] + sums[graph.edges[item, LEFT]] + sums[graph.edges[item, RIGHT]]
    result = np.empty(len(roots))
    for rank in range(len(roots)):
        result[rank] = sums[roots[rank]]
    return result
