"""Building the forest over the open steps, and cutting it down."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from rerank.base.kernels import inlined, kernel
from rerank.grammar.backbone import Backbone
from rerank.grammar.hypergraph import LEFT, RIGHT, SYMBOL, WORD, Hypergraph
from rerank.search.chart import OpenSteps

MAX_EDGES = 600_000  # bounds the time and memory of the passes that follow


class Joins(NamedTuple):
    """The backbone's tables, with log weights in which -inf marks what is never to be used."""

    root: int
    steps: np.ndarray
    pair_of: np.ndarray
    rule_of: np.ndarray
    log_weights: np.ndarray  # float32 (symbols, pairs + 1), as `rule_of`
    best_of_pair: np.ndarray  # float32 (symbols, symbols), as `pair_of`

    @classmethod
    def of(cls, backbone: Backbone, log_weights: np.ndarray) -> "Joins":
        rule_of, pair_of = backbone.rule_of, backbone.pair_of
        table = np.where(rule_of >= 0, log_weights.take(rule_of, mode="clip"), -np.inf).astype(np.float32)
        return cls(backbone.root, backbone.steps, pair_of, rule_of, table, table.max(axis=0)[pair_of])


@inlined
def _put(edges: np.ndarray, edge: int, rule: int, left: int, right: int, entry: int) -> int:
    """Past the end of the table, edges are only counted."""
    if edge < len(edges):
        at = uint64(edge)
        edges[at, 0], edges[at, 1], edges[at, 2], edges[at, 3] = rule, left, right, entry
    return edge + 1


@kernel
def _join(
    joins: Joins,
    opened: OpenSteps,
    entries: np.ndarray,
    tag_log_weights: np.ndarray,
    cutoff: float,
    room: int,
) -> tuple[Hypergraph, int]:
    """The forest, and how many edges it needs. If that is more than `room`, the forest is useless."""
    root, steps, pair_of, rule_of, log_weights, best_of_pair = joins
    places, inner, outer = opened
    words, symbols = len(entries), len(pair_of)
    items, first_edge = np.empty((2 * len(places), 3), np.int32), np.zeros(2 * len(places) + 1, np.int32)
    item_inner = np.empty(len(items), np.float32)
    edges, bonus = np.empty((room, 4), np.int32), np.zeros(room, np.float32)
    uppers = np.zeros((words + 1, words + 1, 2), np.uint32)  # the range of each span's upper items
    lower_item, tried = np.empty(symbols, np.int64), np.full((2, symbols), -1)
    children, child_scores = np.empty((0, 4), np.uint32), np.empty(0, np.float32)
    item = edge = last = 0
    while last < len(places):
        first, start, end = last, places[last, 0], places[last, 1]
        best_outer = outer[first]
        while last < len(places) and places[last, 0] == start and places[last, 1] == end:
            best_outer = max(best_outer, outer[last])
            last += 1

        most = np.int64(1)
        for split in range(start + 1, end):
            lefts = np.int64(uppers[start, split, 1] - uppers[start, split, 0])
            most += lefts * np.int64(uppers[split, end, 1] - uppers[split, end, 0])
        if most > len(children):
            children, child_scores = np.empty((2 * most, 4), np.uint32), np.empty(2 * most, np.float32)
        # These loops write every candidate and move on only past the good ones, so as not to branch.
        pairs = uint64(0)
        for split in range(start + 1, end):
            for left in range(uppers[start, split, 0], uppers[start, split, 1]):
                for right in range(uppers[split, end, 0], uppers[split, end, 1]):
                    symbol_pair = uint64(items[left, 0]), uint64(items[right, 0])
                    children[pairs, 0] = pair_of[symbol_pair]
                    children[pairs, 1], children[pairs, 2] = left, right
                    child_scores[pairs] = score = item_inner[left] + item_inner[right]
                    pairs += uint64(score + best_outer + best_of_pair[symbol_pair] > cutoff)

        for layer in range(2):
            uppers[start, end, 0] = item
            for place in range(first, last):
                symbol = steps[places[place, 2], 1 - layer]
                if tried[layer, symbol] == first or (layer == 1 and end - start == words and symbol != root):
                    continue
                tried[layer, symbol] = first
                if layer == 1:
                    item_inner[item] = inner[place]
                    for other in range(place, last):
                        step = places[other, 2]
                        if steps[step, 0] == symbol and lower_item[steps[step, 1]] >= 0:
                            item_inner[item] = max(item_inner[item], inner[other])
                            edge = _put(edges, edge, steps[step, 2], lower_item[steps[step, 1]], -1, -1)
                elif end - start > 1:
                    good, parent, least = uint64(0), uint64(symbol), cutoff - outer[place]
                    for k in range(pairs):
                        children[good, 3] = k
                        good += uint64(log_weights[parent, children[k, 0]] + child_scores[k] > least)
                    for k in range(good):
                        at = children[k, 3]
                        rule = rule_of[parent, children[at, 0]]
                        edge = _put(edges, edge, rule, children[at, 1], children[at, 2], -1)
                elif symbol < entries.shape[1]:
                    if edge < room:
                        bonus[edge] = tag_log_weights[start, symbol]
                    edge = _put(edges, edge, WORD, -1, -1, entries[start, symbol])
                if layer == 0:
                    lower_item[symbol] = item if edge > first_edge[item] else -1
                if edge > first_edge[item]:
                    items[item, 0], items[item, 1], items[item, 2] = symbol, start, end
                    item += 1
                    first_edge[item] = edge
        uppers[start, end, 1] = item
    if uppers[0, words, 0] == uppers[0, words, 1]:
        item = edge = 0
    return Hypergraph(items[:item], first_edge[: item + 1], edges[:edge], bonus[:edge]), edge


def build_forest(
    joins: Joins, opened: OpenSteps, entries: np.ndarray, tag_log_weights: np.ndarray, cutoff: float
) -> Hypergraph:
    """Join open steps by every rule whose estimated log posterior is above the cutoff. No items: no parse."""
    room = min(24 * len(opened.places), MAX_EDGES)
    while True:
        forest, needed = _join(joins, opened, entries, tag_log_weights, cutoff, room)
        if needed <= room:
            return forest
        if needed > MAX_EDGES:
            cutoff = max(cutoff, -30.0) + 1
        room = min(needed, MAX_EDGES)


@kernel
def pruned(forest: Hypergraph, posteriors: np.ndarray, threshold: float) -> tuple[Hypergraph, np.ndarray]:
    """The forest of the edges above the threshold, and their old numbers. No items: the goal was lost."""
    items, first_edge, edges, bonus = forest
    new_items, new_first = np.empty_like(items), np.zeros_like(first_edge)
    new_edges, new_bonus, source = np.empty_like(edges), np.empty_like(bonus), np.empty(len(edges), np.int32)
    lost = -2
    number = np.full(len(items) + 1, -1)  # so that a missing child stays -1
    kept_items = kept = 0
    for item in range(len(items)):
        for edge in range(first_edge[item], first_edge[item + 1]):
            left, right = number[edges[edge, LEFT]], number[edges[edge, RIGHT]]
            if posteriors[edge] > threshold and left != lost and right != lost:
                new_bonus[kept], source[kept] = bonus[edge], edge
                kept = _put(new_edges, kept, edges[edge, 0], left, right, edges[edge, 3])
        number[item] = kept_items if kept > new_first[kept_items] else lost
        if number[item] != lost:
            for column in range(SYMBOL, 3):
                new_items[kept_items, column] = items[item, column]
            kept_items += 1
            new_first[kept_items] = kept
    if number[len(items) - 1] == lost:
        kept_items = kept = 0
    return Hypergraph(
        new_items[:kept_items], new_first[: kept_items + 1], new_edges[:kept], new_bonus[:kept]
    ), source[:kept]
