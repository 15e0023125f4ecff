"""Labelled bracket counts under the Collins settings, with punctuation decided by the gold tags.

Counts are (matched, gold, test). They add up, so sentence, corpus, oracle and bootstrap share one formula.
"""

from collections.abc import Collection, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from rerank.base.errors import InputError
from rerank.scoring.matching import find_brackets, match_brackets
from rerank.trees.flat import END, LABEL, ROOT_LABEL, FlatTree, NBest, tag_mask
from rerank.trees.scheme import Scheme

_COUNTED_AS = {"PRT": "ADVP"}


class Bracket(NamedTuple):
    label: str
    start: int  # in the words that are scored
    end: int
    copy: int  # equal brackets are told apart by their order


def f1(counts: np.ndarray) -> Any:
    """From 0 to 100, for int (..., 3). For a corpus, sum the counts first; never average sentences' F1."""
    return 200 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def label_set(labels: Collection[str]) -> frozenset[str]:
    """A lone string is one label, not its letters."""
    return frozenset([labels] if isinstance(labels, str) else labels)


def label_classes(
    names: Sequence[str], numbering: dict[str, int], ignore: Collection[str], scheme: Scheme
) -> np.ndarray:
    """The class of each label, or -1 if it is not scored. New classes are added to `numbering`."""
    classes = [
        -1
        if name == ROOT_LABEL or name in scheme.unscored or name in ignore
        else numbering.setdefault(_COUNTED_AS.get(name, name), len(numbering))
        for name in names
    ]
    return np.array(classes, np.int32)


def counted_words(names: Sequence[str], nodes: np.ndarray, scheme: Scheme) -> np.ndarray:
    """bool (words,): which words of gold trees are not punctuation."""
    return np.array([name not in scheme.unscored for name in names], bool)[nodes[tag_mask(nodes), LABEL]]


def candidate_counts(gold: FlatTree, nbest: NBest, ignore: Collection[str] = ()) -> np.ndarray:
    """int64 (candidates, 3). Words are paired by position; phrases labelled in `ignore` are left out."""
    counted = counted_words(gold.names, gold.nodes, gold.scheme)
    if (nbest.nodes[nbest.bounds[:-1], END] != len(counted)).any():
        raise InputError("the candidates and the gold tree differ in their number of words")
    numbering: dict[str, int] = {}
    gold_classes, classes = (
        label_classes(names, numbering, ignore, gold.scheme) for names in (gold.names, nbest.names)
    )
    zeros = np.zeros(len(nbest), np.int32)
    wanted = find_brackets(
        gold.nodes, np.array([0, len(gold.nodes)]), gold_classes, counted, np.zeros(1, np.int32)
    )
    return match_brackets(wanted, find_brackets(nbest.nodes, nbest.bounds, classes, counted, zeros), zeros)[0]


def scored_brackets(tree: FlatTree, gold: FlatTree, ignore: Collection[str]) -> dict[Bracket, int]:
    """The row of each, for reports that need more than counts."""
    numbering: dict[str, int] = {}
    classes, counted = (
        label_classes(tree.names, numbering, ignore, gold.scheme),
        counted_words(gold.names, gold.nodes, gold.scheme),
    )
    found = find_brackets(tree.nodes, np.array([0, len(tree.nodes)]), classes, counted, np.zeros(1, np.int32))
    labels, rows = list(numbering), dict[Bracket, int]()
    for label, start, end, row in found.spans.tolist():
        copies = (Bracket(labels[label], start, end, copy) for copy in count())
        rows[next(each for each in copies if each not in rows)] = row
    return rows
