"""A batch's way from words, or from given lists, to ranked lists. One sentence is a batch of one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rerank.base.batching import runs_of
from rerank.grammar.backbone import UNSEEN_LOG_PROBABILITY
from rerank.ranking.order import Ranked, ranked
from rerank.ranking.proposer import LIST_SIZE, WORDS_AT_ONCE, Proposer
from rerank.ranking.reranker import Reranker
from rerank.search.constraints import Constraints
from rerank.search.first_stage import MAX_WORDS
from rerank.trees.batch import ListBatch
from rerank.trees.flat import FOREIGN, NBest
from rerank.trees.scheme import Scheme


class Options(NamedTuple):
    n: int = LIST_SIZE
    first_stage: bool = False
    beam: float | None = None


def parsed(
    proposer: Proposer,
    reranker: Reranker,
    scheme: Scheme,
    sentences: Sequence[Sequence[str]],
    constraints: Sequence[Constraints],
    options: Options,
) -> dict[int, Ranked]:
    """By the number of each sentence that has a parse. Like lengths go together, and constraints alone."""
    found: dict[int, Ranked] = {}
    stage, size = proposer.first_stage, max(options.n, LIST_SIZE)
    lengths = [math.inf if asked else len(words) for words, asked in zip(sentences, constraints, strict=True)]
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    for run in runs_of(sorted(lengths), WORDS_AT_ONCE * LIST_SIZE / size):
        some = order[run]
        members, lists = stage.lists(
            [sentences[k] for k in some], size, options.beam, constraints[some[0]], scheme
        )
        if not lists:
            continue
        if options.first_stage:
            scores, temperature = lists.scores[stage.ranking], 1.0
        else:
            lists.scores.update(proposer.dense_scores(lists))
            scores, temperature = reranker.score(lists), reranker.temperature
        found.update(
            zip([some[k] for k in members], ranked(lists, scores, temperature, options.n), strict=True)
        )
    return found


def reranked(proposer: Proposer | None, reranker: Reranker, given: Sequence[NBest], n: int) -> list[Ranked]:
    """Neighbours go together if they came with the same scores."""
    results: list[Ranked] = []
    for _, group in groupby(given, lambda nbest: tuple(nbest.scores)):
        alike = [nbest.distinct() for nbest in group]
        for run in runs_of(
            [len(each.words) * max(len(each) / LIST_SIZE, 1) for each in alike], WORDS_AT_ONCE
        ):
            lists = scored(proposer, alike[run])
            results += ranked(lists, reranker.score(lists), reranker.temperature, n)
    return results


def scored(proposer: Proposer | None, given: Sequence[NBest]) -> ListBatch:
    """Given trees over spelled words, with our own columns in place of any that they came with."""
    lists = ListBatch.of(given)
    lists = replace(
        lists, scores={name: column for name, column in lists.scores.items() if name.startswith(FOREIGN)}
    )
    if proposer and max(map(len, lists.sentences)) > MAX_WORDS:  # so long a sentence comes alone
        tied = np.full(len(lists.owners), UNSEEN_LOG_PROBABILITY * len(lists.words))
        lists.scores.update(dict.fromkeys(proposer.columns, tied))
    elif proposer:
        lists.scores.update(proposer.first_stage.scores_of(lists) | proposer.dense_scores(lists))
    return lists
