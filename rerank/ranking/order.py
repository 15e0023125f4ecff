"""From the scores of a batch's candidates to each list in order, with probabilities."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rerank.trees.batch import ListBatch
from rerank.trees.flat import FOREIGN, NBest
from rerank.trees.voting import tallies


class Ranked(NamedTuple):
    candidates: NBest  # best first
    scores: np.ndarray
    probabilities: np.ndarray
    tally: np.ndarray | None  # the votes of the whole list, if only its start is here


def softmax(scores: np.ndarray, first_candidate: np.ndarray, temperature: float) -> np.ndarray:
    """Probabilities that add up to 1 in each list."""
    starts, sizes = first_candidate[:-1], first_candidate[1:] - first_candidate[:-1]
    mass = np.exp((scores - np.maximum.reduceat(scores, starts).repeat(sizes)) / temperature)
    return mass / np.add.reduceat(mass, starts).repeat(sizes)


def ranked(lists: ListBatch, scores: np.ndarray, temperature: float, n: int) -> Iterator[Ranked]:
    """The best `n` of each list."""
    order = np.lexsort((-scores, lists.owners))
    scores = scores[order]
    probabilities = softmax(scores, lists.first_candidate, temperature)
    is_kept = np.arange(len(order)) - lists.first_candidate[lists.owners] < n
    votes = [None] * len(lists.sentences) if is_kept.all() else tallies(lists, order, probabilities)
    best, scores, probabilities = lists.take(order[is_kept]), scores[is_kept], probabilities[is_kept]
    if n == 1:  # the other columns only explain a lead over a runner-up
        for name in [name for name in best.scores if name != "logprob" and not name.startswith(FOREIGN)]:
            del best.scores[name]
    for nbest, (first, last), tally in zip(
        best.lists(), pairwise(best.first_candidate.tolist()), votes, strict=True
    ):
        yield Ranked(nbest, scores[first:last].copy(), probabilities[first:last].copy(), tally)
