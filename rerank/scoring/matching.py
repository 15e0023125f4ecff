"""Finding and matching brackets. Which words and labels count is for the caller to say."""

from typing import NamedTuple

import numpy as np

from rerank.base.kernels import kernel
from rerank.trees.flat import END, LABEL, PARENT, START

NO_PAIRS = np.empty((0, 2), np.int32)


class Brackets(NamedTuple):
    spans: (
        np.ndarray
    )  # int32 (brackets, 4), in preorder: LABEL, START and END in the words that count, and row
    bounds: np.ndarray  # int32 (trees + 1,)


def find_brackets(
    nodes: np.ndarray, bounds: np.ndarray, classes: np.ndarray, counted: np.ndarray, first_words: np.ndarray
) -> Brackets:
    """The phrases of trees laid end to end, less those that cover no counted word.

    classes: int32 (labels,), the number under which a label is compared, or -1 to leave its phrases out.
    counted: bool (words,).  first_words: int32 (trees,), where each tree's words start in `counted`.
    """
    return Brackets(*_find(nodes, np.asarray(bounds, np.int32), classes, counted, first_words))


def match_brackets(
    gold: Brackets, test: Brackets, partners: np.ndarray, equal: np.ndarray = NO_PAIRS
) -> tuple[np.ndarray, np.ndarray]:
    """Return int64 (test trees, 3) of matched, gold and test brackets, and which test brackets matched.

    As in evalb, each gold bracket claims the first free test bracket with its span and its class.
    partners: int32 (test trees,), the gold tree of each.  equal: int32 (pairs, 2), classes that also match.
    """
    return _match(gold.spans, gold.bounds, test.spans, test.bounds, partners, equal)


def count_crossings(gold: Brackets, test: Brackets) -> np.ndarray:
    """For each pair of trees, the test brackets that cross a gold bracket."""
    return _crossings(gold.spans, gold.bounds, test.spans, test.bounds)


@kernel
def _find(
    nodes: np.ndarray, bounds: np.ndarray, classes: np.ndarray, counted: np.ndarray, first_words: np.ndarray
) -> tuple:
    before = np.zeros(len(counted) + 1, np.int32)
    for word in range(len(counted)):
        before[word + 1] = before[word] + counted[word]
    spans = np.empty((len(nodes), 4), np.int32)
    span_bounds = np.zeros(len(bounds), np.int32)
    count = 0
    for tree in range(len(bounds) - 1):
        first = first_words[tree]
        for row in range(bounds[tree], bounds[tree + 1] - 1):
            if nodes[row + 1, PARENT] == row - bounds[tree]:
                spans[count, LABEL], spans[count, 3] = classes[nodes[row, LABEL]], row
                spans[count, START] = before[first + nodes[row, START]] - before[first]
                spans[count, END] = before[first + nodes[row, END]] - before[first]
                count += spans[count, LABEL] >= 0 and spans[count, START] < spans[count, END]
        span_bounds[tree + 1] = count
    return spans[:count], span_bounds


@kernel
def _match(
    gold: np.ndarray,
    gold_bounds: np.ndarray,
    test: np.ndarray,
    test_bounds: np.ndarray,
    partners: np.ndarray,
    equal: np.ndarray,
) -> tuple:
    counts = np.zeros((len(partners), 3), np.int64)
    claimed = np.zeros(len(test), np.bool_)
    for tree in range(len(partners)):
        first, last = test_bounds[tree], test_bounds[tree + 1]
        counts[tree, 2] = last - first
        for wanted in range(gold_bounds[partners[tree]], gold_bounds[partners[tree] + 1]):
            counts[tree, 1] += 1
            while first < last and test[first, START] < gold[wanted, START]:  # preorder sorts by start
                first += 1
            for row in range(first, last):
                if test[row, START] > gold[wanted, START]:
                    break
                if claimed[row] or test[row, END] != gold[wanted, END]:
                    continue
                same = test[row, LABEL] == gold[wanted, LABEL]
                for pair in range(len(equal)):
                    same |= equal[pair, 0] == gold[wanted, LABEL] and equal[pair, 1] == test[row, LABEL]
                if same:
                    claimed[row] = True
                    counts[tree, 0] += 1
                    break
    return counts, claimed


@kernel
def _crossings(
    gold: np.ndarray, gold_bounds: np.ndarray, test: np.ndarray, test_bounds: np.ndarray
) -> np.ndarray:
    crossings = np.zeros(len(test_bounds) - 1, np.int64)
    for tree in range(len(crossings)):
        for row in range(test_bounds[tree], test_bounds[tree + 1]):
            start, end = test[row, START], test[row, END]
            for other in range(gold_bounds[tree], gold_bounds[tree + 1]):
                left, right = gold[other, START], gold[other, END]
                if left < start < right < end or start < left < end < right:
                    crossings[tree] += 1
                    break
    return crossings
