"""Function tags, scored on the brackets that match (Blaheta and Charniak 2000)."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from rerank.base.errors import InputError
from rerank.scoring.brackets import counted_words, label_classes
from rerank.scoring.scores import bracket_scores
from rerank.trees.flat import FlatTree, Functions, tag_mask


def function_scores(
    gold: Sequence[FlatTree], test: Sequence[FlatTree | None], ignore: Collection[str]
) -> dict[str, Any]:
    """Precision, recall and F1 over all the tags, and under `by_tag` for each."""
    if not any(any(tree.node_functions) for tree in gold):
        raise InputError("the gold trees have no function tags to score")
    if not any(any(tree.node_functions) for tree in filter(None, test)):
        raise InputError("the parses have no function tags; `rerank parse --functions` prints them")
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
    for wanted, found in zip(gold, test, strict=True):
        before, numbering = (
            np.r_[0, counted_words(wanted.names, wanted.nodes).cumsum()].tolist(),
            dict[str, int](),
        )
        theirs = dict(_brackets(wanted, before, numbering, ignore))
        for bracket, tags in _brackets(found, before, numbering, ignore) if found else ():
            for tag in {*tags, *theirs[bracket]} if bracket in theirs else ():
                counts[tag] += tag in tags and tag in theirs[bracket], tag in theirs[bracket], tag in tags
    by_tag = {
        tag: bracket_scores(counts[tag]) for tag in sorted(counts, key=lambda tag: (-counts[tag][1], tag))
    }
    return {**bracket_scores(sum(counts.values(), np.zeros(3, int))), "by_tag": by_tag}


def _brackets(
    tree: FlatTree, before: list[int], numbering: dict[str, int], ignore: Collection[str]
) -> Iterator[tuple[tuple[int, ...], Functions]]:
    """`before` counts the scored words before each word. Equal brackets are told apart by their order."""
    classes, seen = label_classes(tree.names, numbering, ignore).tolist(), Counter[tuple[int, ...]]()
    for (label, start, end, _), is_tag, tags in zip(
        tree.nodes.tolist(), tag_mask(tree.nodes), tree.node_functions, strict=True
    ):
        if not is_tag and classes[label] >= 0 and before[start] < before[end]:
            seen[bracket := (classes[label], before[start], before[end])] += 1
            yield (*bracket, seen[bracket]), tags
