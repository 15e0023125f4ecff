"""Building forests over the open steps, and cutting them down."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from rerank.base.kernels import in_place, inlined
from rerank.grammar.backbone import Backbone
from rerank.grammar.hypergraph import ENTRY, LEFT, RIGHT, RULE, WORD, Forests, Hypergraph
from rerank.search.chart import OpenSteps
from rerank.search.sentences import Sentences

MAX_EDGES = 600_000  # of one sentence; bounds the time and memory of the passes that follow
_USUAL_PAIRS = 1 << 14  # of children, over one span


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
def _put(graph: Hypergraph, edge: int, rule: int, left: int, right: int, entry: int, bonus: float) -> int:
    """Past the end of the table, edges are only counted."""
    if edge < len(graph.edges):
        at = uint64(edge)
        graph.edges[at, RULE], graph.edges[at, LEFT], graph.edges[at, RIGHT] = rule, left, right
        graph.edges[at, ENTRY], graph.bonus[at] = entry, bonus
    return edge + 1


class _Scratch(NamedTuple):
    item_inner: np.ndarray  # float32 (items,)
    uppers: np.ndarray  # uint32 (words, longest + 1, 2): by start and width, the range of the upper items
    lower_item: np.ndarray  # int64 (symbols,), over the span at hand
    tried: np.ndarray  # int64 (2, symbols): for each layer, the first step of the last span to try it
    children: np.ndarray  # uint32 (pairs of items, 4): their pair of symbols, the two, and a chosen row
    child_scores: np.ndarray  # float32 (pairs of items,)


@in_place
def _join(
    joins: Joins,
    opened: OpenSteps,
    first_step: np.ndarray,
    first_word: np.ndarray,
    entries: np.ndarray,
    tag_log_weights: np.ndarray,
    cutoffs: np.ndarray,
    scratch: _Scratch,
    forests: Forests,
) -> int:
    """Returns 0, or how many rows `scratch.children` needs. Edges past the end of theirs are only counted."""
    root, steps, pair_of, rule_of, log_weights, best_of_pair = joins
    places, inner, outer = opened
    item_inner, uppers, lower_item, tried, children, child_scores = scratch
    graph, first_item = forests
    items, first_edge = graph.items, graph.first_edge
    item = edge = last = sentence = 0
    while sentence < len(cutoffs):
        words, cutoff = first_word[sentence + 1] - first_word[sentence], cutoffs[sentence]
        if last == first_step[sentence + 1]:
            if uppers[first_word[sentence], words, 0] == uppers[first_word[sentence], words, 1]:
                item, edge = first_item[sentence], first_edge[first_item[sentence]]
            sentence += 1
            first_item[sentence] = item
            continue
        first, start, end = last, places[last, 0], places[last, 1]
        best_outer = outer[first]
        while last < len(places) and places[last, 0] == start and places[last, 1] == end:
            best_outer = max(best_outer, outer[last])
            last += 1

        most = np.int64(1)
        for split in range(start + 1, end):
            lefts = np.int64(uppers[start, split - start, 1] - uppers[start, split - start, 0])
            most += lefts * np.int64(uppers[split, end - split, 1] - uppers[split, end - split, 0])
        if most > len(children):
            return int(most)
        # These loops write every candidate and move on only past the good ones, so as not to branch.
        pairs = uint64(0)
        for split in range(start + 1, end):
            for left in range(uppers[start, split - start, 0], uppers[start, split - start, 1]):
                for right in range(uppers[split, end - split, 0], uppers[split, end - split, 1]):
                    symbol_pair = uint64(items[left, 0]), uint64(items[right, 0])
                    children[pairs, 0] = pair_of[symbol_pair]
                    children[pairs, 1], children[pairs, 2] = left, right
                    child_scores[pairs] = score = item_inner[left] + item_inner[right]
                    pairs += uint64(score + best_outer + best_of_pair[symbol_pair] > cutoff)

        for layer in range(2):
            uppers[start, end - start, 0] = item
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
                            edge = _put(graph, edge, steps[step, 2], lower_item[steps[step, 1]], -1, -1, 0)
                elif end - start > 1:
                    good, parent, least = uint64(0), uint64(symbol), cutoff - outer[place]
                    for k in range(pairs):
                        children[good, 3] = k
                        good += uint64(log_weights[parent, children[k, 0]] + child_scores[k] > least)
                    for k in range(good):
                        at = children[k, 3]
                        rule = rule_of[parent, children[at, 0]]
                        edge = _put(graph, edge, rule, children[at, 1], children[at, 2], -1, 0)
                elif symbol < entries.shape[1]:
                    edge = _put(
                        graph, edge, WORD, -1, -1, entries[start, symbol], tag_log_weights[start, symbol]
                    )
                if layer == 0:
                    lower_item[symbol] = item if edge > first_edge[item] else -1
                if edge > first_edge[item]:
                    items[item, 0], items[item, 1], items[item, 2] = symbol, start, end
                    item += 1
                    first_edge[item] = edge
        uppers[start, end - start, 1] = item
    return 0


def build_forests(
    joins: Joins, opened: OpenSteps, first_step: np.ndarray, cutoffs: np.ndarray, sentences: Sentences
) -> Forests:
    """Join open steps by every rule whose estimated log posterior is above their sentence's cutoff."""
    first_word, symbols, most_items = sentences.first_word, len(joins.pair_of), 2 * len(opened.places)
    room, pairs = min(12 * most_items, MAX_EDGES), _USUAL_PAIRS
    while True:
        scratch = _Scratch(
            np.empty(most_items, np.float32),
            np.zeros((first_word[-1], max(map(len, sentences.words)) + 1, 2), np.uint32),
            np.empty(symbols, np.int64),
            np.full((2, symbols), -1),
            np.empty((pairs, 4), np.uint32),
            np.empty(pairs, np.float32),
        )
        graph, first_item = forests = Forests(Hypergraph.empty(most_items, room), np.zeros_like(first_word))
        tags = sentences.entries, sentences.log_weights
        if wanted := _join(joins, opened, first_step, first_word, *tags, cutoffs, scratch, forests):
            pairs = 4 * wanted
            continue
        edges = graph.first_edge[first_item]
        is_huge = edges[1:] - edges[:-1] > MAX_EDGES
        if edges[-1] <= room and not is_huge.any():
            return Forests(graph.cut(first_item[-1]), first_item)
        cutoffs = np.where(is_huge, np.maximum(cutoffs, -30.0) + 1, cutoffs)
        room = np.minimum(edges[1:] - edges[:-1], MAX_EDGES).sum()


def pruned(forests: Forests, posteriors: np.ndarray, thresholds: np.ndarray) -> tuple[Forests, np.ndarray]:
    """The edges above their sentence's threshold, and their old numbers. A sentence may lose its goal."""
    items, edges = len(forests.graph.items), len(forests.graph.edges)
    graph, first_item = kept = Forests(Hypergraph.empty(items, edges), np.zeros_like(forests.first_item))
    source = np.empty(edges, np.int32)
    _prune(forests, posteriors, thresholds, np.full(items + 1, -1), kept, source)
    graph = graph.cut(first_item[-1])
    return Forests(graph, first_item), source[: len(graph.edges)]


@in_place
def _prune(
    forests: Forests,
    posteriors: np.ndarray,
    thresholds: np.ndarray,
    number: np.ndarray,
    new: Forests,
    source: np.ndarray,
) -> None:
    """`number` gets each item's new one. Its last entry is -1, so that a missing child stays -1."""
    (items, first_edge, edges, bonus), first_item = forests
    (new_items, new_first, new_edges, new_bonus), new_first_item = new
    lost = -2
    for sentence in range(len(thresholds)):
        kept_items = np.int64(new_first_item[sentence])
        kept = np.int64(new_first[kept_items])
        for item in range(first_item[sentence], first_item[sentence + 1]):
            for edge in range(first_edge[item], first_edge[item + 1]):
                left, right = number[edges[edge, LEFT]], number[edges[edge, RIGHT]]
                if posteriors[edge] > thresholds[sentence] and left != lost and right != lost:
                    new_edges[kept, RULE], new_edges[kept, ENTRY] = edges[edge, RULE], edges[edge, ENTRY]
                    new_edges[kept, LEFT], new_edges[kept, RIGHT] = left, right
                    new_bonus[kept], source[kept] = bonus[edge], edge
                    kept += 1
            number[item] = kept_items if kept > new_first[kept_items] else lost
            if number[item] != lost:
                for column in range(3):
                    new_items[kept_items, column] = items[item, column]
                kept_items += 1
                new_first[kept_items] = kept
        is_lost = number[first_item[sentence + 1] - 1] == lost
        new_first_item[sentence + 1] = new_first_item[sentence] if is_lost else kept_items
