"""Scores for spans and tags from outside the grammar, which open the forest in place of the chart."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rerank.base.kernels import inlined, kernel
from rerank.grammar.backbone import Backbone
from rerank.grammar.hypergraph import ITEM_END, ITEM_START, LEFT, NO_CHAIN, RIGHT, RULE, SYMBOL, Hypergraph
from rerank.search.chart import OpenSteps

RULED_OUT = -20.0  # the score of a span, chain or tag that the guide does not have


class SpanScorer(Protocol):
    """What the search needs of a span network."""

    chains: list[tuple[str, ...]]
    tags: list[str]

    def score(self, words: Sequence[str], threshold: float) -> tuple[np.ndarray, ...]:
        """Open spans by width and start, their marginals and potentials, and log P of chains and of tags."""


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


@kernel
def guided_steps(
    classes: StepClasses,
    spans: np.ndarray,
    marginal: np.ndarray,
    chains: np.ndarray,
    tags: np.ndarray,
    cutoff: float,
) -> OpenSteps:
    """The steps whose log probability under the guide is above the cutoff."""
    room = min(len(spans) * len(classes.chains), int(2 * len(tags) * np.exp(min(-cutoff, 20))) + 1)
    places, scores = np.empty((room, 3), np.int32), np.empty(room, np.float32)
    count = 0
    for span in range(len(spans)):
        start, end, log_marginal = spans[span, 0], spans[span, 1], np.log(max(marginal[span], 1e-30))
        for step in classes.word_steps if end - start == 1 else classes.phrase_steps:
            score = log_marginal + _label_score(classes, chains, tags, span, start, step)
            if score > cutoff and count < room:
                places[count, 0], places[count, 1], places[count, 2], scores[count] = start, end, step, score
                count += 1
    return OpenSteps(places[:count], scores[:count], scores[:count])


@kernel
def guide_scores(
    classes: StepClasses,
    spans: np.ndarray,
    potential: np.ndarray,
    chains: np.ndarray,
    tags: np.ndarray,
    graph: Hypergraph,
) -> np.ndarray:
    """float64 (edges,): the guide's score of each span, on the edges that build its upper items."""
    items, first_edge, edges, _ = graph
    span_at = np.full((len(tags) + 1, len(tags) + 1), -1, np.int32)
    for span in range(len(spans)):
        span_at[spans[span, 0], spans[span, 1]] = span
    scores = np.zeros(len(edges))
    for item in range(len(items)):
        start = items[item, ITEM_START]
        span = span_at[start, items[item, ITEM_END]]
        for edge in range(first_edge[item], first_edge[item + 1]):
            rule = edges[edge, RULE]
            if edges[edge, LEFT] < 0 or edges[edge, RIGHT] >= 0:
                continue
            step = items[item, SYMBOL] if rule == NO_CHAIN else rule + classes.chain_rules_to_steps
            scores[edge] = RULED_OUT
            if span >= 0 and (rule >= 0 or rule == NO_CHAIN) and classes.chains[step] >= 0:
                scores[edge] = potential[span] + max(
                    _label_score(classes, chains, tags, span, start, step), RULED_OUT
                )
    return scores
