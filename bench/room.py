"""For each kind of mistake, how much F1 a perfect reranker would gain, and how much of that ours does."""

import argparse

from measuring import print_table

import rerank
from rerank.scoring.brackets import candidate_counts, f1, label_set
from rerank.scoring.errors import error_report
from rerank.treebanks.sources import load_trees

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("model")
options.add_argument("treebank")
options.add_argument("--ignore", action="append", default=[], metavar="LABEL")
args = options.parse_args()
parser, gold, ignored = rerank.load(args.model), load_trees(args.treebank), label_set(args.ignore)
sentences = [tree.words for tree in gold]
first = [result.candidates[0] for result in parser.parse_many(sentences, n=1, first_stage=True)]
lists = [result.candidates for result in parser.parse_many(sentences)]
best = [
    nbest[int(f1(candidate_counts(tree, nbest, ignored)).argmax())]
    for tree, nbest in zip(gold, lists, strict=True)
]
reports = [error_report(gold, trees, ignored) for trees in (first, [nbest[0] for nbest in lists], best)]
costs = {kind: [report[kind]["cost"] for report in reports] for kind in reports[0]}
costs["all"] = [sum(column) for column in zip(*costs.values(), strict=True)]
print_table(
    ["Kind of mistake", "F1 lost by the first stage", "The oracle gains", "The reranker gains", "Its share"],
    (
        [kind, before, before - least, before - after, f"{(before - after) / (before - least):.0%}"]
        for kind, (before, after, least) in costs.items()
        if before > least
    ),
)
