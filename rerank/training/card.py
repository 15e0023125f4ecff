"""What a model records about its own training."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from rerank.features.extraction import function_name
from rerank.ranking.reranker import Reranker
from rerank.scoring.brackets import candidate_counts, f1
from rerank.training.reranker import Example
from rerank.trees.flat import FlatTree


def training_card(
    reranker: Reranker, learner: str, seed: int, trees: Sequence[FlatTree], dev: list[Example]
) -> dict[str, Any]:
    return {
        "made by": f"rerank {version('rerank')}",
        "seed": seed,
        "learner": learner,
        "training trees": len(trees),
        "training words": sum(len(tree.words) for tree in trees),
    } | dev_card(reranker, dev)


def dev_card(reranker: Reranker, dev: list[Example]) -> dict[str, Any]:
    """What the reranker weighs, and how well it does."""
    totals = np.zeros((3, 3), int)
    for gold, nbest in dev:
        counts = candidate_counts(gold, nbest)
        totals += counts[np.array([0, reranker.score(nbest).argmax(), f1(counts).argmax()])]
    return {
        "features": len(reranker.index),
        "feature families": list(reranker.families),
        "feature functions": [function_name(function) for function in reranker.functions],
        "dense scores": list(reranker.columns),
        "dev trees": len(dev),
        "dev F1": dict(zip(("first stage", "reranked", "oracle"), f1(totals).round(2).tolist(), strict=True)),
    }
