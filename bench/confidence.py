"""How often brackets are right, beside the confidence that they state."""

import argparse

import numpy as np
from measuring import print_table

import rerank
from rerank.scoring.brackets import scored_brackets
from rerank.treebanks.sources import load_trees

BANDS = {"0.5 to 0.7": (0.5, 0.7), "0.7 to 0.9": (0.7, 0.9), "0.9 to 0.99": (0.9, 0.99), "above": (0.99, 2)}

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("model")
options.add_argument("treebank")
options.add_argument("--ignore", action="append", default=[], metavar="LABEL")
args = options.parse_args()
gold, cases = load_trees(args.treebank), []
results = list(rerank.load(args.model).parse_many((tree.words for tree in gold), n=1))
for tree, result in zip(gold, results, strict=True):
    phrases, wanted = result.phrase_tree(), scored_brackets(tree, tree, args.ignore)
    found = scored_brackets(phrases.flat, tree, args.ignore)
    cases += [(phrases[row].confidence, bracket in wanted) for bracket, row in found.items()]
stated, is_right = np.array(cases).T
chosen = {name: (stated >= low) & (stated < high) for name, (low, high) in BANDS.items()}
print_table(
    ["Confidence", "Brackets", "Stated, per cent", "Right, per cent"],
    (
        [name, int(own.sum()), 100 * stated[own].mean(), 100 * is_right[own].mean()]
        for name, own in chosen.items()
        if own.any()
    ),
)
print(f"F1 {rerank.evaluate(gold, results, args.ignore).f1:.2f}")
