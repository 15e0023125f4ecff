"""Makes a bracket's confidence the chance that it is right."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rerank.learn.calibration import Curve, fit_curve
from rerank.parser import Parser
from rerank.ranking.order import ranked
from rerank.scoring.brackets import scored_brackets
from rerank.training.reranker import Example
from rerank.trees.batch import ListBatch
from rerank.trees.voting import tallies


def calibrated(parser: Parser, dev: Sequence[Example]) -> Parser:
    reranker, stage = parser.reranker, parser.proposer and parser.proposer.first_stage
    reranked = _curve(dev, (reranker.score(nbest) for _, nbest in dev), reranker.temperature)
    first = _curve(dev, (nbest.scores[stage.ranking] for _, nbest in dev), 1.0) if stage else ()
    return replace(parser, curves=(reranked, first))


def _curve(dev: Sequence[Example], scores: Iterable[np.ndarray], temperature: float) -> Curve:
    votes, is_right = [], []
    for (gold, nbest), own in zip(dev, scores, strict=True):
        (best,) = ranked(ListBatch.of([nbest]), own, temperature, len(nbest))
        (tally,) = tallies(best.candidates, np.arange(len(nbest)), best.probabilities)
        wanted, found = (scored_brackets(tree, gold, ()) for tree in (gold, best.candidates[0]))
        votes += tally["votes"][list(found.values())].tolist()
        is_right += [bracket in wanted for bracket in found]
    return fit_curve(np.array(votes), np.array(is_right, float))
