"""What each kind of score adds to a neural model: `python second_fit.py MODEL DEV`.

The columns' weights are fitted on one half of the dev trees and scored on the other, both ways round.
"""

import sys
from dataclasses import replace

import numpy as np
from measuring import print_table

import rerank
from rerank.learn.loglinear import fit_loglinear
from rerank.reranker_training import Task, dense_rows
from rerank.scoring.brackets import candidate_counts, f1
from rerank.training import spelled
from rerank.trees.flat import NBest
from rerank.trees.interop import load_trees

parser, dev = rerank.load(sys.argv[1]), list(map(spelled, load_trees(sys.argv[2])))
stage = parser.proposer.first_stage


def score_of(lists) -> float:
    return float(f1(sum(candidate_counts(tree, nbest)[0] for tree, nbest in zip(dev, lists, strict=True))))


def cross_fitted(columns: list[str]) -> float:
    tasks = [Task(half, dense_rows(half, columns)) for half in (examples[:middle], examples[middle:])]
    weights = [fit_loglinear(task.groups, tolerance=1e-7) for task in reversed(tasks)]
    winners = [t.counts[t.groups.winners(t.groups.scores(w))] for t, w in zip(tasks, weights, strict=True)]
    return float(f1(np.concatenate(winners).sum(axis=0)))


examples = [(tree, parser.proposer.propose(tree.words)) for tree in dev]
for _, nbest in examples:
    nbest.scores["sparse"] = parser.reranker.sparse_score(nbest)
middle, unguided = len(dev) // 2, replace(stage, guide=None)
print_table(
    ["Scores", "Dev F1"],
    [
        ["the grammar alone", score_of(unguided.nbest(tree.words, 50) for tree in dev)],
        ["the network alone", score_of(NBest.of([stage.guide.best_tree(tree.words)]) for tree in dev)],
        ["both", cross_fitted(stage.columns)],
        ["both, and sparse features", cross_fitted([*stage.columns, "sparse"])],
        ["both, and the lexicalised model", cross_fitted(parser.proposer.columns)],
        ["all", cross_fitted([*parser.proposer.columns, "sparse"])],
    ],
)
