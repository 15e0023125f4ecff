"""What each kind of score adds to a model with a network: `python second_fit.py MODEL DEV`.

The columns' weights are fitted on one half of the dev trees and scored on the other, both ways round.
"""

import sys
from dataclasses import replace

import numpy as np
from measuring import milliseconds_each, print_table

import rerank
from rerank.learn.loglinear import fit_loglinear
from rerank.scoring.brackets import candidate_counts, f1
from rerank.scoring.significance import paired_bootstrap
from rerank.training.reranker import Task, dense_rows
from rerank.training.treebank import spelled
from rerank.treebanks.sources import load_trees
from rerank.trees.flat import NBest

parser, dev = rerank.load(sys.argv[1]), list(map(spelled, load_trees(sys.argv[2])))
stage, scorers = parser.proposer.first_stage, {scorer.key: scorer for scorer in parser.proposer.scorers}
tree_model = scorers.pop("tree_model", None)


def counts_of(lists) -> np.ndarray:
    return np.array([candidate_counts(tree, nbest)[0] for tree, nbest in zip(dev, lists, strict=True)])


def cross_fitted(columns: list[str]) -> np.ndarray:
    tasks = [Task(half, dense_rows(half, columns)) for half in (examples[:middle], examples[middle:])]
    weights = [fit_loglinear(task.groups, tolerance=1e-7) for task in reversed(tasks)]
    winners = [t.counts[t.groups.winners(t.groups.scores(w))] for t, w in zip(tasks, weights, strict=True)]
    return np.concatenate(winners)


examples = list(zip(dev, parser.proposer.propose([tree.words for tree in dev]), strict=True))
for _, nbest in examples:
    nbest.scores["sparse"] = parser.reranker.sparse_score(nbest)
middle, unguided = len(dev) // 2, replace(stage, guide=None)
dense = replace(parser.proposer, scorers=tuple(scorers.values())).columns
counts = {
    "the grammar alone": counts_of(unguided.nbest(tree.words, 50) for tree in dev),
    "the network alone": counts_of(NBest.of([stage.guide.best_tree(tree.words)]) for tree in dev),
    "both": cross_fitted(stage.columns),
    "both, and sparse features": cross_fitted([*stage.columns, "sparse"]),
    "both, and the lexicalised model": cross_fitted(dense),
    "all": cross_fitted([*dense, "sparse"]),
}
if tree_model:
    counts["both, and the tree model"] = cross_fitted([*stage.columns, *tree_model.names])
    counts["all, and the tree model"] = cross_fitted([*parser.proposer.columns, "sparse"])
print_table(["Scores", "Dev F1"], ([name, float(f1(each.sum(axis=0)))] for name, each in counts.items()))

if tree_model:
    gain, lists = paired_bootstrap(counts["all, and the tree model"], counts["all"]), [n for _, n in examples]
    together = milliseconds_each(tree_model.columns, lists)
    apart = milliseconds_each(lambda nbest: [tree_model.columns(NBest.of([t])) for t in nbest], lists[::50])
    print_table(
        ["The tree model's gain", "p", "ms a list", "ms a list, a tree at a time"],
        [[gain.difference, gain.p_value, together, apart]],
    )
