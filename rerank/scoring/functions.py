"""Function tags, scored on the brackets that match (Blaheta and Charniak 2000)."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from rerank.base.errors import InputError
from rerank.scoring.brackets import scored_brackets
from rerank.scoring.scores import bracket_scores
from rerank.trees.flat import FlatTree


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
        if found is None:
            continue
        theirs, ours = (
            {bracket: tags[row] for bracket, row in scored_brackets(tree, wanted, ignore).items()}
            for tree, tags in ((wanted, wanted.node_functions), (found, found.node_functions))
        )
        for bracket in theirs.keys() & ours.keys():
            for tag in {*theirs[bracket], *ours[bracket]}:
                is_gold, is_found = tag in theirs[bracket], tag in ours[bracket]
                counts[tag] += is_gold and is_found, is_gold, is_found
    by_tag = {
        tag: bracket_scores(counts[tag]) for tag in sorted(counts, key=lambda tag: (-counts[tag][1], tag))
    }
    return {**bracket_scores(sum(counts.values(), np.zeros(3, int))), "by_tag": by_tag}
