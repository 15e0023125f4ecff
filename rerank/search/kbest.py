"""Exact, lazy k-best over a forest with additive edge weights (Huang and Chiang 2005, algorithm 3)."""

from typing import NamedTuple

import numpy as np

from rerank.base.kernels import in_place, inlined
from rerank.grammar.hypergraph import ENTRY, ITEM_END, ITEM_START, LEFT, RIGHT, RULE, Forests, Hypergraph

# A derivation is a row of these. Derivation i is the best one of item i.
_ITEM, _EDGE, _LEFT, _RIGHT, _NEXT, _HEAP_LEFT, _HEAP_RIGHT = range(7)
_NONE, _NOT_YET = -1, -2


class Derivations(NamedTuple):
    """Trees that share their equal subtrees: a hypergraph with one edge for each item."""

    graph: Hypergraph
    roots: np.ndarray  # int32 (trees,)
    first_root: np.ndarray  # int32 (sentences + 1,)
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
    rest = one if one != _NONE else other
    if tail == _NONE:
        return rest
    table[tail, _HEAP_LEFT] = rest
    return top


@inlined
def _write(table: np.ndarray, row: int, item: int, edge: int, left: int, right: int) -> None:
    table[row, _ITEM], table[row, _EDGE], table[row, _LEFT], table[row, _RIGHT] = item, edge, left, right
    table[row, _NEXT], table[row, _HEAP_LEFT], table[row, _HEAP_RIGHT] = _NOT_YET, _NONE, _NONE


def k_best(forests: Forests, weights: np.ndarray, k: int) -> Derivations:
    """The k best derivations of each forest, best first. weights: float64 (edges,)."""
    (items, first_edge, _, _), first_item = forests
    goals = items[first_item[1:][forests.has_parse] - 1]
    tree_sizes = np.zeros(len(first_item) - 1, int)
    tree_sizes[forests.has_parse] = 4 * (goals[:, ITEM_END] - goals[:, ITEM_START])
    edges, most = first_edge[first_item], k * np.minimum(tree_sizes, first_item[1:] - first_item[:-1])
    room = (edges[1:] - edges[:-1] + 2 * most).max() + 2
    table = np.empty((room, 7), np.int32)
    scratch = np.empty(room), np.empty(room, np.int64), np.empty(tree_sizes.max() + 1, np.int64)
    graph, roots, first_root, source = found = Derivations(
        Hypergraph.empty(most.sum(), most.sum()),
        np.empty(k * len(goals), np.int32),
        np.zeros_like(first_item),
        np.empty(most.sum(), np.int32),
    )
    size = _k_best(forests, weights, k, table, *scratch, found)
    return Derivations(graph.cut(size), roots[: first_root[-1]], first_root, source[:size])


@in_place
def _k_best(
    forests: Forests,
    weights: np.ndarray,
    k: int,
    table: np.ndarray,
    scores: np.ndarray,
    marks: np.ndarray,
    stack: np.ndarray,
    found: Derivations,
) -> int:
    """Returns how many items it has put in `found`."""
    (items, first_edge, edges, bonus), first_item = forests
    graph, roots, first_root, source = found
    scores[-1] = size = 0  # the score of a missing child
    for sentence in range(len(first_item) - 1):
        base, count = np.int64(first_item[sentence]), first_item[sentence + 1] - first_item[sentence]
        first = last = np.int64(first_root[sentence])
        used = count
        for item in range(count):
            marks[item] = _NONE  # the top of its heap
            for edge in range(first_edge[base + item], first_edge[base + item + 1]):
                left, right = _children(edges, edge, base)
                score = weights[edge] + scores[left] + scores[right]
                if edge == first_edge[base + item] or score > scores[item]:
                    scores[item] = score
                    _write(table, item, item, edge, left, right)
        row = count - 1
        while row != _NONE:
            roots[last], last = row, last + 1
            if last - first == k:
                break
            stack[0] = row
            used = _find_next(forests.graph, weights, base, count, table, scores, marks, stack, used)
            row = table[row, _NEXT]
        first_root[sentence + 1] = last

        for row in range(used):
            marks[row] = _NONE
        for rank in range(first, last):
            marks[roots[rank]] = 0
        for row in range(used - 1, -1, -1):
            if marks[row] == 0:
                marks[table[row, _LEFT]] = marks[table[row, _RIGHT]] = 0
        marks[-1] = -1  # so that a missing child stays -1
        for row in range(used):
            if marks[row] == 0:
                marks[row], edge = size, table[row, _EDGE]
                for column in range(3):
                    graph.items[size, column] = items[base + table[row, _ITEM], column]
                graph.edges[size, RULE], graph.edges[size, ENTRY] = edges[edge, RULE], edges[edge, ENTRY]
                graph.edges[size, LEFT] = marks[table[row, _LEFT]]
                graph.edges[size, RIGHT] = marks[table[row, _RIGHT]]
                graph.bonus[size], source[size] = bonus[edge], edge
                size += 1
                graph.first_edge[size] = size
        for rank in range(first, last):
            roots[rank] = marks[roots[rank]]
    return size


@inlined
def _children(edges: np.ndarray, edge: int, base: int) -> tuple[int, int]:
    """Counted from the first item of their forest."""
    left, right = edges[edge, LEFT] - base, edges[edge, RIGHT] - base
    return left if left >= 0 else _NONE, right if right >= 0 else _NONE


@inlined
def _find_next(
    graph: Hypergraph,
    weights: np.ndarray,
    base: int,
    count: int,
    table: np.ndarray,
    scores: np.ndarray,
    heaps: np.ndarray,
    stack: np.ndarray,
    used: int,
) -> int:
    """Set _NEXT of the derivation stack[0], in a forest of `count` items. Returns the rows now in use."""
    depth = 1
    while depth:
        row = stack[depth - 1]
        item, edge = np.int64(table[row, _ITEM]), np.int64(table[row, _EDGE])
        left, right = np.int64(table[row, _LEFT]), np.int64(table[row, _RIGHT])
        # The left child moves on only beside the best right child, so no pair of children comes twice.
        moves_left = left >= 0 and right < count
        if right >= 0 and table[right, _NEXT] == _NOT_YET:
            stack[depth], depth = right, depth + 1
            continue
        if moves_left and table[left, _NEXT] == _NOT_YET:
            stack[depth], depth = left, depth + 1
            continue
        fresh = used
        for other in range(graph.first_edge[base + item], graph.first_edge[base + item + 1] * (row == item)):
            if other != edge:
                _write(table, used, item, other, *_children(graph.edges, other, base))
                used += 1
        if right >= 0 and table[right, _NEXT] >= 0:
            _write(table, used, item, edge, left, np.int64(table[right, _NEXT]))
            used += 1
        if moves_left and table[left, _NEXT] >= 0:
            _write(table, used, item, edge, np.int64(table[left, _NEXT]), right)
            used += 1
        for new in range(fresh, used):
            scores[new] = weights[table[new, _EDGE]] + scores[table[new, _LEFT]] + scores[table[new, _RIGHT]]
            heaps[item] = _merge(table, scores, heaps[item], new)
        best = table[row, _NEXT] = heaps[item]
        if best != _NONE:
            heaps[item] = _merge(
                table, scores, np.int64(table[best, _HEAP_LEFT]), np.int64(table[best, _HEAP_RIGHT])
            )
        depth -= 1
    return used


def tree_sums(trees: Hypergraph, roots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column of `weights`, float64 (columns, edges), its sum over each tree."""
    sums = np.zeros((len(trees.items) + 1, len(weights)))
    _add_children(trees.edges, weights, sums)
    return sums[roots].T


@in_place
def _add_children(edges: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for item in range(len(edges)):
        left, right = sums[edges[item, LEFT]], sums[edges[item, RIGHT]]
        for column in range(len(weights)):
            sums[item, column] = weights[column, item] + left[column] + right[column]
