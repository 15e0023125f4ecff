"""The guide's opinion of each candidate's head words: a score for each word and its governor, summed."""

import numpy as np

from rerank.base.kernels import in_place
from rerank.base.lanes import LANES, load, multiply_add, spread, total
from rerank.trees.batch import ListBatch
from rerank.trees.flat import END
from rerank.trees.heads import governors_of

COLUMN = "head_words"


def head_word_scores(lists: ListBatch, first_word: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """float64 (candidates,).

    vectors: float32 (2, words, size), each word as a dependent and as a governor.
    first_word: where each list's words start among them.
    """
    lengths, scores = lists.nodes[lists.bounds[:-1], END], np.zeros(len(lists.owners))
    governors = governors_of(lists.nodes, lists.heads)
    _add_arcs(vectors[0], vectors[1], governors, first_word[lists.owners], lengths, scores)
    return scores


@in_place
def _add_arcs(
    dependents: np.ndarray,
    heads: np.ndarray,
    governors: np.ndarray,
    first_word: np.ndarray,
    lengths: np.ndarray,
    scores: np.ndarray,
) -> None:
    size, at = dependents.shape[1], 0
    for tree in range(len(scores)):
        sums = spread(0)
        for word in range(lengths[tree]):
            own, other = (first_word[tree] + word) * size, (first_word[tree] + governors[at + word]) * size
            arc = spread(0)
            for lane in range(0, size, LANES):
                arc = multiply_add(load(dependents, own + lane), load(heads, other + lane), arc)
            sums = sums + arc
        scores[tree], at = total(sums), at + lengths[tree]
