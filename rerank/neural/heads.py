"""The top of the span network: from any encoder's vectors to scores for spans, their labels and tags."""

import math
from typing import Any, NamedTuple

import numpy as np

from rerank.base.batching import bounds_of, owners_of, runs_of
from rerank.base.kernels import in_place
from rerank.base.lanes import LANES, greatest, load, maximum, multiply_add, spread, store, total
from rerank.neural.byte_products import PANEL
from rerank.neural.chart import open_spans, span_marginals
from rerank.neural.curves import falling_exp
from rerank.neural.linear import Matrix, Rows, checked, linear_layer, widened

LEAK = 0.1  # the slope below zero, in the biaffine's two inputs
SPANS_AT_ONCE = 8192  # each takes kilobytes on its way to its chains


class SpanScores(NamedTuple):
    """A tree scores `potential + chain_logprob` for each binarised span, plus its `tag_logprob`s.

    Words are counted through the whole batch.
    """

    spans: np.ndarray  # int32 (m, 2): start and end, sorted by sentence, then width, then start
    first_span: np.ndarray  # int32 (sentences + 1,)
    marginal: np.ndarray  # float32 (m,): probability that the span is in the tree
    potential: np.ndarray  # float32 (m,)
    chain_logprob: np.ndarray  # float32 (m, chains), given that the span is in the tree
    tag_logprob: np.ndarray  # float32 (words, tags)
    arc_vectors: np.ndarray  # float32 (2, words, size): as dependents and as governors; size 0 if it has none


class Heads:
    def __init__(self, state: dict[str, Any], size: int, chains: int, tags: int) -> None:
        self.state, self._chains, self._tags = state, chains, tags
        span_size = len(checked(state["biaffine_bias"], np.float32, None))
        biaffine = checked(state["biaffine"], np.float32, span_size, span_size)
        self._biaffine = widened(np.vstack([widened(biaffine).T, state["biaffine_bias"]]))
        chain_size = checked(state["widths"], np.float32, None, None).shape[1]
        self._widths = widened(state["widths"])
        self._left, self._right = (linear_layer(state[name], size, span_size) for name in ("left", "right"))
        self._starts, self._ends = (
            linear_layer(state[name], size, chain_size) for name in ("starts", "ends")
        )
        self._chain = linear_layer(state["chain"], chain_size, chains)
        self._tag = linear_layer(state["tag"], size, tags)
        self.has_arcs = "mixing" in state
        if self.has_arcs:
            width = len(state["mixing"]["bias"])
            self._arc_sides = [linear_layer(state[name], size, width) for name in ("dependent", "governor")]
            self._mixing = linear_layer(state["mixing"], width, width)

    def __call__(self, states: np.ndarray, first_word: np.ndarray, thresholds: np.ndarray) -> SpanScores:
        """states: an encoder's. A span is left out if it is less likely than its sentence's threshold."""
        count, half = len(thresholds), states.shape[1] // 2
        first_gap = first_word + np.arange(count + 1, dtype=np.int32)
        before = np.arange(first_gap[-1]) + owners_of(first_gap)
        gaps = Rows.of(np.hstack([states[before, :half], states[before + 1, half:]]), first_gap)
        lengths = first_word[1:] - first_word[:-1]
        potential = np.empty((count, *[lengths.max() + 1] * 2), np.float32)
        left, right = (np.maximum(side, LEAK * side) for side in (self._left(gaps), self._right(gaps)))
        _potentials(left, right, self._biaffine, first_gap, np.empty_like(left[0]), potential)
        spans, first_span, scores = open_spans(
            potential, span_marginals(potential, lengths), first_word, thresholds
        )
        chains = self._chain_logprob(gaps, spans + owners_of(first_span)[:, None], first_span)
        words = Rows.of(states[np.arange(first_word[-1]) + 2 * owners_of(first_word) + 1], first_word)
        tags = _log_softmax(self._tag, words, self._tags)
        return SpanScores(
            spans, first_span, scores[0], scores[1], chains, tags, self._arc_vectors(words, first_word)
        )

    def _arc_vectors(self, words: Rows, first_word: np.ndarray) -> np.ndarray:
        if not self.has_arcs:
            return np.empty((2, first_word[-1], 0), np.float32)
        vectors = np.stack([layer(words) for layer in self._arc_sides])
        np.maximum(vectors, LEAK * vectors, out=vectors)
        vectors[0] = self._mixing(Rows.of(vectors[0], first_word))
        return vectors

    def _chain_logprob(self, gaps: Rows, spans: np.ndarray, first_span: np.ndarray) -> np.ndarray:
        """spans: between two of the gaps."""
        starts, ends, parts = self._starts(gaps), self._ends(gaps), []
        blocks = [
            min(SPANS_AT_ONCE, count - first)
            for count in (first_span[1:] - first_span[:-1]).tolist()
            for first in range(0, count, SPANS_AT_ONCE)
        ]
        for run in runs_of(blocks, SPANS_AT_ONCE):
            bounds = bounds_of(blocks[run])
            hidden = np.empty((bounds[-1], starts.shape[1]), np.float32)
            _span_vectors(spans, starts, ends, self._widths, hidden)
            parts.append(_log_softmax(self._chain, Rows.of(hidden, bounds), self._chains))
            spans = spans[len(hidden) :]
        return np.concatenate(parts)


def _log_softmax(layer: Matrix, rows: Rows, classes: int) -> np.ndarray:
    logprobs = np.empty((len(rows.scales), classes), np.float32)
    _normalise(layer(rows), logprobs)
    return logprobs


@in_place
def _normalise(logits: np.ndarray, logprobs: np.ndarray) -> None:
    """`logits` has spare columns."""
    width, classes = logits.shape[1], logprobs.shape[1]
    for row in range(len(logits)):
        for spare in range(classes, width):
            logits[row, spare] = -np.inf
    for row in range(len(logits)):
        highs, sums = load(logits, row * width), spread(0)
        for at in range(row * width, row * width + classes, LANES):
            highs = maximum(load(logits, at), highs)
        high = greatest(highs)
        for at in range(row * width, row * width + classes, LANES):
            sums = sums + falling_exp(load(logits, at) - spread(high))
        log_sum = np.float32(math.log(total(sums)))
        for column in range(classes):
            logprobs[row, column] = logits[row, column] - high - log_sum


@in_place
def _potentials(
    left: np.ndarray,
    right: np.ndarray,
    biaffine: np.ndarray,
    first_gap: np.ndarray,
    mixed: np.ndarray,
    potential: np.ndarray,
) -> None:
    """potential[sentence, i, j] = (left[i], 1) @ biaffine @ right[j], for i < j. `mixed` is scratch."""
    size = left.shape[1]
    for sentence in range(len(potential)):
        first, last = first_gap[sentence], first_gap[sentence + 1]
        for i in range(first, last - 1):
            for lane in range(0, size, PANEL):  # four sums at once, since each waits for its last step
                at = size * size + lane
                a, b = load(biaffine, at), load(biaffine, at + LANES)
                c, d = load(biaffine, at + 2 * LANES), load(biaffine, at + 3 * LANES)
                for k in range(size):
                    value, at = spread(left[np.uint64(i), np.uint64(k)]), k * size + lane
                    a = multiply_add(value, load(biaffine, at), a)
                    b = multiply_add(value, load(biaffine, at + LANES), b)
                    c = multiply_add(value, load(biaffine, at + 2 * LANES), c)
                    d = multiply_add(value, load(biaffine, at + 3 * LANES), d)
                store(mixed, lane, a)
                store(mixed, lane + LANES, b)
                store(mixed, lane + 2 * LANES, c)
                store(mixed, lane + 3 * LANES, d)
            for j in range(i + 1, last):
                score = spread(0)
                for lane in range(0, size, LANES):
                    score = multiply_add(load(mixed, lane), load(right, j * size + lane), score)
                potential[sentence, i - first, j - first] = total(score)


@in_place
def _span_vectors(
    spans: np.ndarray, starts: np.ndarray, ends: np.ndarray, widths: np.ndarray, hidden: np.ndarray
) -> None:
    size = hidden.shape[1]
    for span in range(len(hidden)):
        start, end = spans[span, 0], spans[span, 1]
        width = end - start if end - start < len(widths) else len(widths) - 1
        for lane in range(0, size, LANES):
            both = load(starts, start * size + lane) + load(ends, end * size + lane)
            store(hidden, span * size + lane, maximum(both + load(widths, width * size + lane), spread(0)))
