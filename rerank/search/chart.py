"""The first pass: inside and outside scores of the unannotated grammar over every span.

Sixteen spans of one width, starting at neighbouring words, fill the lanes. Split points are summed once for
each pair of children, and the pair's rules are applied after that. Scores are probabilities, scaled per cell.
"""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from rerank.base.kernels import in_place, inlined, kernel
from rerank.base.lanes import LANES, add_to, aligned, greatest, load, spread, store
from rerank.grammar.backbone import Backbone
from rerank.grammar.inside_outside import IMPOSSIBLE


class ChartGrammar(NamedTuple):
    symbols: int
    root: int
    pairs: np.ndarray  # int32 (pairs, 2)
    rules: np.ndarray  # int32 (binary rules, 2): parent, pair
    rule_weights: np.ndarray  # float32
    steps: np.ndarray  # as the backbone's
    step_weights: np.ndarray  # float32

    @classmethod
    def of(cls, backbone: Backbone, rule_probabilities: np.ndarray) -> "ChartGrammar":
        weights = rule_probabilities.astype(np.float32)
        parents, left, right = backbone.binary.T
        rules = np.column_stack([parents, backbone.pair_of[left, right]])
        order = np.argsort(rules[:, 1], kind="stable")
        step_weights = np.concatenate([np.ones(len(backbone.names), np.float32), weights[len(rules) :]])
        return cls(
            len(backbone.names),
            backbone.root,
            backbone.pairs,
            rules[order],
            weights[order],
            backbone.steps,
            step_weights,
        )


class Gates(NamedTuple):
    """Which steps each span may take."""

    kinds: (
        np.ndarray
    )  # int32 (words + 1, words + 1), by start and end: a row of `allowed`. Empty if all is free
    allowed: np.ndarray  # float32 (kinds, steps): 1 or 0


NO_GATES = Gates(np.empty((0, 0), np.int32), np.empty((0, 0), np.float32))


class OpenSteps(NamedTuple):
    """What survives the first pass, by width and then by start."""

    places: np.ndarray  # int32 (open, 3): start, end, step
    # A binary rule's log posterior is its log weight + its parent's `outer` + its children's `inner`.
    inner: np.ndarray  # float32 (open,), of the step's upper symbol
    outer: np.ndarray  # float32 (open,), of its lower symbol


class _Chart(NamedTuple):
    """Symbol s over `width` words from `start` is at row[s] + level[width] + start. Tags have width 1."""

    words: int
    tags: int
    row: np.ndarray
    level: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    log_scale: np.ndarray  # float64 (cells,)
    factors: np.ndarray  # scratch (splits, lanes): brings a pair of children to their parent's scale
    left: np.ndarray  # scratch (symbols, splits, lanes), times `factors`
    right: np.ndarray
    gate: np.ndarray  # scratch (steps, lanes): step weights, or 0 where a constraint forbids the step


class _Scratch(NamedTuple):
    """Each row has a lane for each of the spans at hand."""

    sums: np.ndarray  # (pairs, lanes)
    below: np.ndarray  # (symbols, lanes)
    above: np.ndarray
    shrink: np.ndarray  # (lanes,)
    posteriors: np.ndarray  # (steps, lanes)
    to_left: np.ndarray  # as the chart's `left`
    to_right: np.ndarray


@inlined
def _splits(tags: int, left: int, right: int, width: int) -> tuple[int, int]:
    """The range of widths that the left child can have."""
    return width - 1 if right < tags else 1, 2 if left < tags else width


@inlined
def _first_right(tags: int, symbols: int, symbol: int, width: int) -> int:
    """The first split after which a symbol can be the right child. A partial symbol never is."""
    return width - 1 if symbol < tags else 1 if 2 * symbol < tags + symbols else width


@inlined
def _slot(tags: int, symbol: int, width: int, split: int) -> int:
    """Where split 0 of a child would be in the scratch tables. A tag has only the given split."""
    return (symbol + width - split if symbol < tags else tags + (symbol - tags + 1) * width) * LANES


@inlined
def _prepare(chart: _Chart, grammar: ChartGrammar, gates: Gates, width: int, start: int) -> None:
    """Fill the scratch tables for the spans of one width from `start` on. Lanes past the end get zeros."""
    words, tags, row, level, _, upper, log_scale, factors, left, right, gate = chart
    spans = min(LANES, words - width + 1 - start)
    if len(gates.kinds):
        for lane in range(spans):
            kind = gates.kinds[start + lane, start + lane + width]
            for step in range(len(grammar.steps)):
                gate[step * LANES + lane] = grammar.step_weights[step] * gates.allowed[kind, step]
    if width == 1:
        return
    for split in range(1, width):
        store(factors, split * LANES, spread(0))
        left_at, right_at, own_at = (
            level[split] + start,
            level[width - split] + start + split,
            level[width] + start,
        )
        for lane in range(spans):
            gap = log_scale[left_at + lane] + log_scale[right_at + lane] - log_scale[own_at + lane]
            if -60 < gap < 80:
                factors[split * LANES + lane] = math.exp(np.float32(gap))
    for symbol in range(grammar.symbols):
        at = _slot(tags, symbol, width, 1)
        for split in range(1, 2 if symbol < tags else width):
            child = load(upper, row[symbol] + level[split] + start)
            store(left, at + split * LANES, child * load(factors, split * LANES))
        at = _slot(tags, symbol, width, width - 1)
        for split in range(_first_right(tags, grammar.symbols, symbol, width), width):
            store(right, at + split * LANES, load(upper, row[symbol] + level[width - split] + start + split))


@in_place
def _inside(chart: _Chart, scratch: _Scratch, grammar: ChartGrammar, gates: Gates) -> None:
    words, tags, row, level, lower, upper, log_scale, _, left, right, gate = chart
    symbols, _, pairs, rules, rule_weights, steps, _ = grammar
    sums, below, above, shrink = scratch.sums, scratch.below, scratch.above, scratch.shrink
    for width in range(1, words + 1):
        lowest = 0 if width == 1 else tags
        for start in range(0, words - width + 1, LANES):
            cell, spans = level[width] + start, min(LANES, words - width + 1 - start)
            for lane in range(spans if width > 1 else 0):
                largest = IMPOSSIBLE
                for split in range(1, width):
                    at = start + lane
                    largest = max(
                        largest, log_scale[level[split] + at] + log_scale[level[width - split] + at + split]
                    )
                log_scale[cell + lane] = largest
            _prepare(chart, grammar, gates, width, start)
            for symbol in range(lowest, symbols):
                store(below, symbol * LANES, load(lower, row[symbol] + cell) if width == 1 else spread(0))
                store(above, symbol * LANES, spread(0))
            if width > 1:
                for pair in range(len(pairs)):
                    left_at = _slot(tags, pairs[pair, 0], width, 1)
                    right_at = _slot(tags, pairs[pair, 1], width, width - 1)
                    first, last = _splits(tags, pairs[pair, 0], pairs[pair, 1], width)
                    both = spread(0)
                    for split in range(first, last):
                        both = both + load(left, left_at + split * LANES) * load(
                            right, right_at + split * LANES
                        )
                    store(sums, pair * LANES, both)
                for rule in range(len(rules)):
                    add_to(
                        below,
                        rules[rule, 0] * LANES,
                        spread(rule_weights[rule]) * load(sums, rules[rule, 1] * LANES),
                    )
            mass = spread(0)
            for step in range(len(steps)):
                if steps[step, 1] >= lowest:
                    share = load(gate, step * LANES) * load(below, steps[step, 1] * LANES)
                    add_to(above, steps[step, 0] * LANES, share)
                    mass = mass + share
            store(shrink, 0, mass)
            for lane in range(LANES):
                norm = shrink[lane]
                possible = lane < spans and norm > 1e-30
                shrink[lane] = 1 / norm if possible else 0
                if lane < spans:
                    log_scale[cell + lane] = (
                        log_scale[cell + lane] + math.log(norm) if possible else IMPOSSIBLE
                    )
            for symbol in range(lowest, symbols):  # spare lanes put zeros in cells that come later
                store(lower, row[symbol] + cell, load(below, symbol * LANES) * load(shrink, 0))
                store(upper, row[symbol] + cell, load(above, symbol * LANES) * load(shrink, 0))


@in_place
def _outside(
    chart: _Chart,
    scratch: _Scratch,
    grammar: ChartGrammar,
    gates: Gates,
    threshold: float,
    outer: np.ndarray,
    likely_steps: np.ndarray,
    opened: OpenSteps,
) -> int:
    """Scaled so that inside times outside is a posterior. Fills `opened` from its end, and says how far."""
    words, tags, row, level, lower, upper, log_scale, factors, left, right, gate = chart
    symbols, root, pairs, rules, rule_weights, steps, _ = grammar
    sums, below, _, _, posteriors, to_left, to_right = scratch
    places, inners, outers = opened
    outer[row[root] + level[words]], room = 1 / upper[row[root] + level[words]], len(places)
    for width in range(words, 0, -1):
        lowest = 0 if width == 1 else tags
        for start in range((words - width) // LANES * LANES, -1, -LANES):
            cell = level[width] + start
            _prepare(chart, grammar, gates, width, start)
            for symbol in range(lowest, symbols):
                store(below, symbol * LANES, spread(0))
            likely = 0
            for step in range(len(steps)):
                if steps[step, 1] >= lowest:
                    share = load(gate, step * LANES) * load(outer, row[steps[step, 0]] + cell)
                    add_to(below, steps[step, 1] * LANES, share)
                    posterior = share * load(lower, row[steps[step, 1]] + cell)
                    store(posteriors, step * LANES, posterior)
                    likely_steps[likely] = step
                    likely += greatest(posterior) > threshold
            for lane in range(min(LANES, words - width + 1 - start) - 1, -1, -1):
                for step in likely_steps[:likely]:
                    if posteriors[step * LANES + lane] > threshold and room > 0:
                        room -= 1
                        places[room, 0], places[room, 1], places[room, 2] = (
                            start + lane,
                            start + lane + width,
                            step,
                        )
                        inners[room] = (
                            math.log(upper[row[steps[step, 0]] + cell + lane]) + log_scale[cell + lane]
                        )
                        outers[room] = math.log(below[steps[step, 1] * LANES + lane]) - log_scale[cell + lane]
            if width == 1:
                continue
            for pair in range(len(pairs)):
                store(sums, pair * LANES, spread(0))
            for rule in range(len(rules)):
                add_to(
                    sums,
                    rules[rule, 1] * LANES,
                    spread(rule_weights[rule]) * load(below, rules[rule, 0] * LANES),
                )
            for at in range(0, _slot(tags, symbols, width, 0), LANES):
                store(to_left, at, spread(0))
            for at in range(0, _slot(tags, (tags + symbols) // 2, width, 0), LANES):
                store(to_right, at, spread(0))
            for pair in range(len(pairs)):
                left_at = _slot(tags, pairs[pair, 0], width, 1)
                right_at = _slot(tags, pairs[pair, 1], width, width - 1)
                first, last = _splits(tags, pairs[pair, 0], pairs[pair, 1], width)
                both = load(sums, pair * LANES)
                for at in range(first * LANES, last * LANES, LANES):
                    add_to(to_left, left_at + at, both * load(right, right_at + at))
                    add_to(to_right, right_at + at, both * load(left, left_at + at))
            for symbol in range(symbols):
                at = _slot(tags, symbol, width, 1)
                for split in range(1, 2 if symbol < tags else width):
                    share = load(to_left, at + split * LANES) * load(factors, split * LANES)
                    add_to(outer, row[symbol] + level[split] + start, share)
                at = _slot(tags, symbol, width, width - 1)
                for split in range(_first_right(tags, symbols, symbol, width), width):
                    add_to(
                        outer,
                        row[symbol] + level[width - split] + start + split,
                        load(to_right, at + split * LANES),
                    )
    return room


@kernel
def _for_sentence(grammar: ChartGrammar, present: np.ndarray) -> ChartGrammar:
    """Without the pairs and rules of symbols that are not present."""
    pairs, number = np.empty_like(grammar.pairs), np.full(len(grammar.pairs), -1, np.int32)
    kept_pairs = 0
    for pair in range(len(pairs)):
        left, right = grammar.pairs[pair, 0], grammar.pairs[pair, 1]
        if present[left] and present[right]:
            pairs[kept_pairs, 0], pairs[kept_pairs, 1], number[pair] = left, right, kept_pairs
            kept_pairs += 1
    rules, weights = np.empty_like(grammar.rules), np.empty_like(grammar.rule_weights)
    kept = 0
    for rule in range(len(rules)):
        rules[kept, 0], rules[kept, 1] = grammar.rules[rule, 0], number[grammar.rules[rule, 1]]
        weights[kept] = grammar.rule_weights[rule]
        kept += rules[kept, 1] >= 0
    return ChartGrammar(
        grammar.symbols,
        grammar.root,
        pairs[:kept_pairs],
        rules[:kept],
        weights[:kept],
        grammar.steps,
        grammar.step_weights,
    )


def open_steps(
    grammar: ChartGrammar, tag_weights: np.ndarray, gates: Gates, threshold: float
) -> OpenSteps | None:
    """The steps whose posterior is above the threshold, or None if the sentence has no parse.

    tag_weights: float32 (words, tags), P(word | tag), or 0 for a tag that is ruled out.
    """
    words, tags = tag_weights.shape
    level = np.array([0, 0, *accumulate(range(words, 0, -1))])
    cells, phrases, steps = int(level[-1]), grammar.symbols - tags, len(grammar.steps)
    row = np.array([0, *accumulate([words + LANES] * tags + [cells + LANES] * phrases)])
    grammar = _for_sentence(grammar, np.concatenate([tag_weights.any(axis=0), np.ones(phrases, bool)]))
    whole, children = -(-int(row[-1]) // LANES), tags + (phrases + 1) * words + 1
    lower, upper, outer, factors, left, right, gate, *scratch = _zeros(
        *(whole, whole, whole, words, children, children, steps),
        *(len(grammar.pairs), grammar.symbols, grammar.symbols, 1, steps, children, children),
    )
    gate.reshape(-1, LANES)[:] = grammar.step_weights[:, None]
    lower[: row[tags]].reshape(tags, -1)[:, :words] = tag_weights.T
    chart = _Chart(words, tags, row, level, lower, upper, np.zeros(cells), factors, left, right, gate)
    _inside(chart, _Scratch(*scratch), grammar, gates)
    if not upper[row[grammar.root] + level[words]] > 1e-30:
        return None
    # The posteriors of a sentence's steps add up to the number of spans in a tree.
    room = int(min(cells * steps, 2 * words / max(threshold, 1e-30))) + 1
    opened = OpenSteps(np.empty((room, 3), np.int32), *np.empty((2, room), np.float32))
    first = _outside(
        chart, _Scratch(*scratch), grammar, gates, threshold, outer, np.empty(steps, np.uint32), opened
    )
    return OpenSteps(*(column[first:].copy() for column in opened))


def _zeros(*rows: int) -> list[np.ndarray]:
    """Flat tables, each with so many rows of lanes."""
    bounds = [0, *accumulate(count * LANES for count in rows)]
    room = aligned(np.zeros, (bounds[-1],))
    return [room[first:last] for first, last in pairwise(bounds)]
