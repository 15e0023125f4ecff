"""Learning substates by split, merge and smooth (Petrov, Barrett, Thibaux and Klein 2006).

EM is stepwise (Liang and Klein 2009): the counts move towards those of each part of the corpus in turn, which
gets as far in a few passes as batch EM does in dozens. With one part it is batch EM.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rerank.grammar.counts import TINY, Corpus, Counts, Smoothing, summing
from rerank.grammar.hypergraph import NO_CHAIN, RULE, SYMBOL, Hypergraph
from rerank.grammar.inside_outside import inside, outside
from rerank.grammar.markov import plain_counts
from rerank.grammar.substates import Grammar, padded

SHARDS = 2  # fixed, so that sums are taken in the same order on any number of cores


class Schedule(NamedTuple):
    split_passes: int = 10
    merge_passes: int = 4
    closing_passes: int = 2  # of batch EM
    parts: int = 8
    step: float = 0.7
    noise: float = 0.1
    merged_share: float = 0.5
    rarest_row: float = 1e-3  # rows with a smaller expected count are dropped
    smoothing: Smoothing = Smoothing(rules=0.01, words=0.1, word_prior=2, class_prior=5)


def expected_counts(
    counts: Counts,
    grammar: Grammar,
    batches: Sequence[tuple[Hypergraph, np.ndarray]],
    mapper: Callable = map,
) -> tuple[Counts, float]:
    """The E step: new counts laid out as `counts`, and the log likelihood of the batches."""

    def count(shard: int) -> tuple[np.ndarray, np.ndarray, float]:
        rows, entries = (
            padded(np.broadcast_to(np.float32(0), t.shape)) for t in (counts.rows, counts.entries)
        )
        likelihood = 0.0
        for graph, roots in batches[shard::SHARDS]:
            scores = inside(graph, grammar)
            outside(graph, grammar, scores, roots, slopes=(rows, entries))
            likelihood += scores.log_scale[roots].sum()
        return rows, entries, likelihood

    rows, entries, likelihood = (
        sum(rest, first) for first, *rest in zip(*mapper(count, range(SHARDS)), strict=True)
    )
    rows *= grammar.weights
    entries *= grammar.affinity
    return replace(counts, rows=rows, entries=entries), likelihood


@dataclass(frozen=True)
class Refinement:
    """A grammar's counts after some cycles, and where each of its substates came from."""

    counts: Counts
    ancestors: np.ndarray  # int (cycles + 1, symbols, width): the substate's ancestor after each cycle

    @classmethod
    def start(cls, corpus: Corpus) -> "Refinement":
        counts = plain_counts(corpus)
        return cls(counts, np.zeros((1, len(counts.sizes), counts.rows.shape[1]), int))

    def after(self, cycle: int) -> "Refinement":
        """The projection on the substates that an earlier cycle had."""
        return self._projected(self.ancestors[cycle], self.ancestors[: cycle + 1])

    def _projected(self, target: np.ndarray, lineage: np.ndarray) -> "Refinement":
        counts = self.counts.project(target)
        ancestors = np.zeros((len(lineage), len(target), counts.rows.shape[1]), int)
        symbols, substates = np.nonzero(np.arange(target.shape[1]) < self.counts.sizes[:, None])
        ancestors[:, symbols, target[symbols, substates]] = lineage[:, symbols, substates]
        return Refinement(counts, ancestors)

    def refined(self, random: np.random.Generator, schedule: Schedule, threads: int = 1) -> "Refinement":
        """One more cycle."""
        counts = self.counts.split(random, schedule.noise)
        counts = fit(counts, schedule.split_passes, 0, random, schedule, threads)
        target = _merge_targets(counts, counts.estimate(schedule.smoothing), schedule.merged_share)
        lineage = np.concatenate([self.ancestors[:, :, np.arange(target.shape[1]) // 2], target[None]])
        merged = replace(self, counts=counts)._projected(target, lineage)
        counts = fit(merged.counts, schedule.merge_passes, schedule.closing_passes, random, schedule, threads)
        return replace(merged, counts=counts)


def fit(
    counts: Counts, passes: int, closing: int, random: np.random.Generator, schedule: Schedule, threads: int
) -> Counts:
    """Stepwise passes, then closing ones of batch EM. A small corpus has fewer parts and more passes."""
    batches = counts.corpus.batches
    parts = max(1, min(schedule.parts, len(batches) // 4))
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(passes * schedule.parts // parts):
            for part in np.array_split(random.permutation(len(batches)), parts):
                grammar = counts.estimate(schedule.smoothing)
                new, _ = expected_counts(counts, grammar, [batches[k] for k in part], pool.map)
                step = schedule.step if parts > 1 else 1
                for table, old in ((new.rows, counts.rows), (new.entries, counts.entries)):
                    table *= step * parts
                    table += (1 - step) * old
                counts = new
            counts = counts.without_rows_under(_cutoffs(counts, schedule.rarest_row))
        for _ in range(closing):
            counts, _ = expected_counts(counts, counts.estimate(schedule.smoothing), batches, pool.map)
            counts = counts.without_rows_under(schedule.rarest_row)
    return counts


def _cutoffs(counts: Counts, rarest: float) -> np.ndarray:
    """A rare rule's counts fade between the parts that have it, so its rows are judged against each other."""
    return rarest * np.minimum(np.bincount(counts.rules, counts.rows.sum(axis=1)), 1)[counts.rules]


def _merge_targets(counts: Counts, grammar: Grammar, share: float) -> np.ndarray:
    """Undo the share of the newest splits whose loss would cost the least likelihood."""
    width, totals = grammar.weights.shape[1], counts.totals()
    first_share = (totals[:, ::2] + TINY) / (totals[:, ::2] + totals[:, 1::2] + 2 * TINY)
    loss = np.zeros((len(totals), width // 2))
    for graph, roots in counts.corpus.batches:
        scores = inside(graph, grammar)
        outer = outside(graph, grammar, scores, roots)[1]
        nodes = np.flatnonzero(graph.edges[:, RULE] != NO_CHAIN)
        symbols = graph.items[nodes, SYMBOL]
        inner, outer = scores.vectors.reshape(-1, width)[nodes], outer.reshape(-1, width)[nodes]
        weight = first_share[symbols]
        change = (inner[:, ::2] - inner[:, 1::2]) * (weight * outer[:, 1::2] - (1 - weight) * outer[:, ::2])
        loss -= summing(symbols, len(totals)) @ np.log1p(np.maximum(np.nan_to_num(change), -0.999999))
    is_split = 2 * np.arange(width // 2) + 1 < counts.sizes[:, None]
    stays = is_split & (loss > np.quantile(loss[is_split], share))
    is_new = np.stack([is_split, stays], axis=2).reshape(len(totals), width)
    is_new[:, 0] = True
    return np.where(np.arange(width) < counts.sizes[:, None], is_new.cumsum(axis=1) - 1, 0)
