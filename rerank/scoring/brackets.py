"""Labelled bracket counts under the Collins settings, with punctuation decided by the gold tags.

Counts are (matched, gold, test). They add up, so sentence, corpus, oracle and bootstrap share one formula.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from rerank.base.errors import InputError
from rerank.scoring.matching import find_brackets, match_brackets
from rerank.trees.flat import END, LABEL, ROOT_LABEL, FlatTree, NBest, tag_mask

PUNCTUATION = frozenset({",", ":", "``", "''", "."})
_NOT_BRACKETS = PUNCTUATION | {ROOT_LABEL}
_COUNTED_AS = {"PRT": "ADVP"}


def f1(counts: np.ndarray) -> Any:
    """From 0 to 100, for int (..., 3). For a corpus, sum the counts first; never average sentences' F1."""
    return 200 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def label_set(labels: Collection[str]) -> frozenset[str]:
    """A lone string is one label, not its letters."""
    return frozenset([labels] if isinstance(labels, str) else labels)


def label_classes(names: Sequence[str], numbering: dict[str, int], ignore: Collection[str]) -> np.ndarray:
    """The class of each label, or -1 if it is not scored. New classes are added to `numbering`."""
    classes = [
        -1
        if name in _NOT_BRACKETS or name in ignore
        else numbering.setdefault(_COUNTED_AS.get(name, name), len(numbering))
        for name in names
    ]
    return np.array(classes, np.int32)


def counted_words(names: Sequence[str], nodes: np.ndarray) -> np.ndarray:
    """bool (words,): which words of gold trees are not punctuation."""
    return np.array([name not in PUNCTUATION for name in names], bool)[nodes[tag_mask(nodes), LABEL]]


def candidate_counts(gold: FlatTree, nbest: NBest, ignore: Collection[str] = ()) -> np.ndarray:
    """int64 (candidates, 3). Words are paired by position; phrases labelled in `ignore` are left out."""
    counted = counted_words(gold.names, gold.nodes)
    if (nbest.nodes[nbest.bounds[:-1], END] != len(counted)).any():
        raise InputError("the candidates and the gold tree differ in their number of words")
    numbering: dict[str, int] = {}
    gold_classes, classes = (label_classes(names, numbering, ignore) for names in (gold.names, nbest.names))
    zeros = np.zeros(len(nbest), np.int32)
    wanted = find_brackets(
        gold.nodes, np.array([0, len(gold.nodes)]), gold_classes, counted, np.zeros(1, np.int32)
    )
    return match_brackets(wanted, find_brackets(nbest.nodes, nbest.bounds, classes, counted, zeros), zeros)[0]
