"""Inside and outside scores over the substates of a hypergraph. Training and search share these two passes.

An item's inside score is `vectors[item] * exp(log_scale[item])`, with the vector summing to one. Its outside
vector is scaled so that the dot product of the two is the item's posterior, so nothing can underflow.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64

from rerank.base.kernels import in_place
from rerank.base.lanes import LANES, add_to, aligned, load, spread, store, total
from rerank.grammar.hypergraph import ENTRY, LEFT, NO_CHAIN, RIGHT, RULE, SYMBOL, WORD, Forests, Hypergraph
from rerank.grammar.substates import Grammar

IMPOSSIBLE = -1e30  # the log scale of an item that cannot be built; finite, so that differences stay numbers
NO_COUNTS = np.empty((0, LANES), np.float32)


class Inside(NamedTuple):
    vectors: np.ndarray  # float32 ((items + 1) * width,); the last item stands for a missing child
    log_scale: np.ndarray  # float64 (items + 1,)
    edge_vectors: np.ndarray  # float32 (edges * width,)
    edge_scale: np.ndarray  # float32 (edges,): an item's vector is the sum of its edges' vectors times these


def inside(graph: Hypergraph, grammar: Grammar, for_outside: bool = True) -> Inside:
    items, edges, width = len(graph.items) + 1, len(graph.edges), grammar.weights.shape[1]
    vectors, edge_vectors = (
        aligned(np.zeros, (items * width,)),
        aligned(np.empty, (edges * width * for_outside,)),
    )
    scores = Inside(vectors, np.zeros(items), edge_vectors, np.empty(edges, np.float32))
    _inside(graph, grammar, scores)
    return scores


def outside(
    graph: Hypergraph,
    grammar: Grammar,
    scores: Inside,
    roots: np.ndarray,
    negligible: np.ndarray | None = None,
    slopes: tuple[np.ndarray, np.ndarray] = (NO_COUNTS, NO_COUNTS),
) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior of each edge, and the outside vectors.

    roots: int32, the last item of each tree or forest.  negligible: float64, for each of them the posterior
    under which an edge passes nothing down.  The slopes, if given, gain the derivative of the log likelihood
    by `grammar.weights` and `grammar.affinity`. A slope times its weight is an expected count.
    """
    posteriors, outer = np.zeros(len(graph.edges), np.float32), aligned(np.zeros, scores.vectors.shape)
    negligible = np.zeros(len(roots)) if negligible is None else negligible
    _outside(graph, grammar, scores, roots, negligible, *slopes, posteriors, outer)
    return posteriors, outer


@in_place
def _inside(graph: Hypergraph, grammar: Grammar, scores: Inside) -> None:
    items, first_edge, edges, bonus = graph
    sizes, first_row, children, weights, affinity = grammar
    vectors, log_scale, edge_vectors, edge_scale = scores
    width, nothing = weights.shape[1], len(items)
    vectors[nothing * width] = 1
    for item in range(nothing):
        size, first, last = sizes[items[item, SYMBOL]], first_edge[item], first_edge[item + 1]
        largest = IMPOSSIBLE
        for edge in range(first, last):
            largest = max(largest, log_scale[edges[edge, LEFT]] + log_scale[edges[edge, RIGHT]] + bonus[edge])
        mass = spread(0)
        for edge in range(first, last):
            rule, left, right = edges[edge, RULE], edges[edge, LEFT], edges[edge, RIGHT]
            gap = log_scale[left] + log_scale[right] + bonus[edge] - largest
            edge_scale[edge] = 1 if gap == 0 else math.exp(gap)
            left_at, right_at = left * width, (nothing if right < 0 else right) * width
            second = spread(0)
            for lane in range(0, size, LANES):
                if rule >= 0 and lane & LANES:
                    vector = second
                elif rule >= 0:  # the next lanes too, which cost little while these wait for their last sum
                    vector = second = spread(0)
                    next_lane = lane + LANES if lane + LANES < size else lane
                    for row in range(uint64(first_row[rule]), uint64(first_row[rule + 1])):
                        y, z = uint64(left_at + children[row, 0]), uint64(right_at + children[row, 1])
                        both, row_at = spread(vectors[y] * vectors[z]), np.int64(row) * width
                        vector = vector + both * load(weights, row_at + lane)
                        second = second + both * load(weights, row_at + next_lane)
                elif rule == NO_CHAIN:
                    vector = load(vectors, left_at + lane)
                elif rule == WORD:
                    vector = load(affinity, edges[edge, ENTRY] * width + lane)
                else:
                    vector = spread(1)
                if len(edge_vectors):
                    store(edge_vectors, edge * width + lane, vector)
                vector = vector * spread(edge_scale[edge])
                add_to(vectors, item * width + lane, vector)
                mass = mass + vector
        norm = total(mass)
        possible = norm > 1e-30 and largest > IMPOSSIBLE / 2
        log_scale[item] = largest + math.log(norm) if possible else IMPOSSIBLE
        shrink = np.float32(1 / norm if possible else 0)
        for lane in range(0, size, LANES):
            store(vectors, item * width + lane, load(vectors, item * width + lane) * spread(shrink))
        for edge in range(first, last):
            edge_scale[edge] *= shrink


@in_place
def _outside(
    graph: Hypergraph,
    grammar: Grammar,
    scores: Inside,
    roots: np.ndarray,
    negligible: np.ndarray,
    row_slopes: np.ndarray,
    entry_slopes: np.ndarray,
    posteriors: np.ndarray,
    outer: np.ndarray,
) -> None:
    items, first_edge, edges, _ = graph
    sizes, first_row, children, weights, _ = grammar
    vectors, _, edge_vectors, edge_scale = scores
    width, nothing, counting = weights.shape[1], len(items), len(row_slopes) > 0
    tree = len(roots)
    for item in range(nothing - 1, -1, -1):
        while tree > 0 and roots[tree - 1] == item:  # a forest with no items repeats the root before it
            tree, outer[item * width] = tree - 1, 1
        size, at = sizes[items[item, SYMBOL]], item * width
        for edge in range(first_edge[item], first_edge[item + 1]):
            mass, scale = spread(0), edge_scale[edge]
            for lane in range(0, size, LANES):
                mass = mass + load(outer, at + lane) * load(edge_vectors, edge * width + lane)
            posterior = total(mass) * scale
            if not negligible[tree] < posterior < 2:  # the upper bound keeps an overflow from spreading
                continue
            posteriors[edge] = posterior
            rule, left, right = edges[edge, RULE], edges[edge, LEFT], edges[edge, RIGHT]
            left_at, right_at = left * width, (nothing if right < 0 else right) * width
            if rule >= 0:
                near = load(outer, at) * spread(scale)
                for row in range(uint64(first_row[rule]), uint64(first_row[rule + 1])):
                    y, z = uint64(left_at + children[row, 0]), uint64(right_at + children[row, 1])
                    row_at, left_inside, right_inside = np.int64(row) * width, vectors[y], vectors[z]
                    mass = near * load(weights, row_at)
                    if counting:
                        add_to(row_slopes, row_at, near * spread(left_inside * right_inside))
                    lane = LANES
                    while lane < size:
                        far = load(outer, at + lane) * spread(scale)
                        mass = mass + far * load(weights, row_at + lane)
                        if counting:
                            add_to(row_slopes, row_at + lane, far * spread(left_inside * right_inside))
                        lane += LANES
                    through = total(mass)
                    outer[y] += through * right_inside
                    outer[z] += through * left_inside
            elif rule == NO_CHAIN:
                for lane in range(0, size, LANES):
                    add_to(outer, left_at + lane, load(outer, at + lane) * spread(scale))
            elif rule == WORD and counting:
                for lane in range(0, size, LANES):
                    add_to(
                        entry_slopes,
                        edges[edge, ENTRY] * width + lane,
                        load(outer, at + lane) * spread(scale),
                    )


def edge_posteriors(forests: Forests, grammar: Grammar, negligible: np.ndarray) -> np.ndarray:
    graph, first_item = forests
    return outside(graph, grammar, inside(graph, grammar), first_item[1:] - 1, negligible)[0]


def log_probabilities(graph: Hypergraph, grammar: Grammar, roots: np.ndarray) -> np.ndarray:
    """The log inside score of each root, summed over substates."""
    return inside(graph, grammar, for_outside=False).log_scale[roots]
