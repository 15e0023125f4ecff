"""MASC is too small to have every common word of time, so `at noon` would be taken for a place."""

import random
from dataclasses import replace

from rerank.trees.flat import FlatTree

# The words of one kind can stand in for each other.
KINDS = [
    "noon midnight dawn dusk daybreak sunrise sunset nightfall midday lunchtime bedtime night",
    "morning afternoon evening night weekend",
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday Christmas Easter",
    "January February March April May June July August September October November December",
    "spring summer autumn winter",
    "seconds minutes hours days weeks months years decades centuries",
    "minute hour day week fortnight month year decade century",
    "breakfast lunch dinner supper",
]
COPIES = 12  # for each word


def with_other_times(trees: list[FlatTree]) -> list[FlatTree]:
    """The trees, and copies in which the last word of a phrase tagged TMP is another of its kind."""
    ends = [
        (tree, end - 1)
        for tree in trees
        for (_, _, end, _), functions in zip(tree.nodes.tolist(), tree.node_functions, strict=True)
        if "TMP" in functions
    ]
    rng, copies = random.Random(0), []
    for kind in map(str.split, KINDS):
        places = [(tree, at) for tree, at in ends if tree.words[at] in kind]
        for word in kind:
            for tree, at in rng.sample(places, min(COPIES, len(places))):
                copies.append(replace(tree, words=[*tree.words[:at], word, *tree.words[at + 1 :]]))
    return trees + copies
