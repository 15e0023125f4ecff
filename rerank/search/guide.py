"""Scores for spans and tags from outside the grammar, which open the forest in place of the chart."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rerank.base.kernels import in_place, inlined
from rerank.grammar.backbone import Backbone
from rerank.grammar.hypergraph import ITEM_END, ITEM_START, LEFT, NO_CHAIN, RIGHT, RULE, SYMBOL, Hypergraph
from rerank.search.chart import OpenSteps

RULED_OUT = -20.0  # the score of a span, chain or tag that the guide does not have


# A guide's scores for a batch, with words counted through it: open spans by sentence, width and start; their
# bounds by sentence; their marginals and potentials; log probabilities of their chains and of tags; and
# the vectors from which head words are scored.
Guidance = tuple[np.ndarray, ...]


class SpanScorer(Protocol):
    """What the search needs of a span network."""

    chains: list[tuple[str, ...]]
    tags: list[str]
    has_arcs: bool

    def score(self, sentences: Sequence[Sequence[str]], thresholds: np.ndarray) -> Guidance: ...


class StepClasses(NamedTuple):
    """For each of the backbone's steps, the guide's number for its chain and for its tag; -1 for none."""

    chains: np.ndarray
    tags: np.ndarray
    word_steps: np.ndarray  # the steps that can stand over one word
    phrase_steps: np.ndarray
    chain_rules_to_steps: int  # add this to a chain's rule

    @classmethod
    def of(cls, backbone: Backbone, guide: SpanScorer) -> "StepClasses":
        chain_of = {chain: index for index, chain in enumerate(guide.chains)}
        tag_of = {
            symbol: guide.tags.index(tag) for symbol, tag in enumerate(backbone.tags) if tag in guide.tags
        }
        phrases = [
            tuple(backbone.names[s] for s in step if s >= len(backbone.tags))
            for step in backbone.step_symbols
        ]
        chains = np.array([chain_of.get(chain, -1) for chain in phrases], np.int32)
        tags = np.array([tag_of.get(step[-1], -1) for step in backbone.step_symbols], np.int32)
        over_phrase = backbone.steps[:, 1] >= len(backbone.tags)
        word_steps, phrase_steps = (np.flatnonzero(kind & (chains >= 0)) for kind in (tags >= 0, over_phrase))
        return cls(chains, tags, word_steps, phrase_steps, len(backbone.names) - len(backbone.binary))


@inlined
def _label_score(
    classes: StepClasses, chains: np.ndarray, tags: np.ndarray, span: int, start: int, step: int
) -> float:
    score = chains[span, classes.chains[step]]
    return score + tags[start, classes.tags[step]] if classes.tags[step] >= 0 else score


def guided_steps(
    classes: StepClasses, guidance: Guidance, cutoffs: np.ndarray
) -> tuple[OpenSteps, np.ndarray]:
    """The steps whose log probability is above their sentence's cutoff, and their bounds by sentence."""
    spans, first_span, marginal, _, chains, tags, _ = guidance
    first_step, room = np.zeros_like(first_span), 8 * len(spans)
    while True:
        places, scores = np.empty((room, 3), np.int32), np.empty(room, np.float32)
        _likely_steps(classes, spans, first_span, marginal, chains, tags, cutoffs, places, scores, first_step)
        if (count := first_step[-1]) <= room:
            return OpenSteps(places[:count], scores[:count], scores[:count]), first_step
        room = count


@in_place
def _likely_steps(
    classes: StepClasses,
    spans: np.ndarray,
    first_span: np.ndarray,
    marginal: np.ndarray,
    chains: np.ndarray,
    tags: np.ndarray,
    cutoffs: np.ndarray,
    places: np.ndarray,
    scores: np.ndarray,
    first_step: np.ndarray,
) -> None:
    """Past the end of `places`, steps are only counted."""
    count = 0
    for sentence in range(len(cutoffs)):
        for span in range(first_span[sentence], first_span[sentence + 1]):
            start, end, log_marginal = (
                spans[span, 0],
                spans[span, 1],
                math.log(max(marginal[span] + 0.0, 1e-30)),
            )
            for step in classes.word_steps if end - start == 1 else classes.phrase_steps:
                score = log_marginal + _label_score(classes, chains, tags, span, start, step)
                if score > cutoffs[sentence]:
                    if count < len(places):
                        places[count, 0], places[count, 1], places[count, 2] = start, end, step
                        scores[count] = score
                    count += 1
        first_step[sentence + 1] = count


def guide_scores(classes: StepClasses, guidance: Guidance, graph: Hypergraph) -> np.ndarray:
    """float64 (edges,): the guide's score of each span, on the edges that build its upper items."""
    spans, _, _, potential, chains, tags, _ = guidance
    starts, widths = spans[:, 0], spans[:, 1] - spans[:, 0]
    span_at, scores = (
        np.full((len(tags), widths.max(initial=0) + 1), -1, np.int32),
        np.zeros(len(graph.edges)),
    )
    span_at[starts, widths] = np.arange(len(spans))
    _score_edges(classes, span_at, potential, chains, tags, graph, scores)
    return scores


@in_place
def _score_edges(
    classes: StepClasses,
    span_at: np.ndarray,
    potential: np.ndarray,
    chains: np.ndarray,
    tags: np.ndarray,
    graph: Hypergraph,
    scores: np.ndarray,
) -> None:
    """span_at: int32, by start and width: the span's number, or -1."""
    items, first_edge, edges, _ = graph
    for item in range(len(items)):
        start, width = items[item, ITEM_START], items[item, ITEM_END] - items[item, ITEM_START]
        span = np.int64(span_at[start, width]) if width < span_at.shape[1] else -1
        for edge in range(first_edge[item], first_edge[item + 1]):
            rule = edges[edge, RULE]
            if edges[edge, LEFT] < 0 or edges[edge, RIGHT] >= 0:
                continue
            step = items[item, SYMBOL] if rule == NO_CHAIN else rule + classes.chain_rules_to_steps
            scores[edge] = RULED_OUT
            if span >= 0 and (rule >= 0 or rule == NO_CHAIN) and classes.chains[step] >= 0:
                label = _label_score(classes, chains, tags, span, start, step)
                scores[edge] = potential[span] + max(label + 0.0, RULED_OUT)
