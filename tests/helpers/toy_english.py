"""A small made-up treebank with the usual ambiguities, for training parsers in tests."""

import random

from rerank.trees.brackets import read_tree

RULES = {
    "TOP": ["S"] * 8 + ["NP"],
    "S": ["NP VP ."] * 6 + ["VP .", "PP , NP VP .", "NP VP"],
    "NP": ["DT NN"] * 4
    + ["NNS", "NNS", "NN", "PRP", "NNP", "DT JJ NN", "JJ NNS", "CD NNS", "NN NNS", "NP PP", "NP PP"]
    + ["NP CC NP", "NN , NN CC NN", "NP PRN", "`` NN ''"],
    "VP": ["VBD", "VBD NP", "VBD NP", "VBZ NP", "VBD NP PP", "VBD PP", "VBD ADVP", "VBZ ADJP"],
    "PP": ["IN NP"],
    "PRN": ["-LRB- NP -RRB-"],
    "ADVP": ["RB"],
    "ADJP": ["JJ", "RB JJ"],
}
WORDS = {
    "DT": "the a this",
    "NN": "pizza cheese fork boat lake kettle salt gate saw lamp pump tide",
    "NNS": "dogs cats guards plates lanterns cells doors boats",
    "NNP": "Ada Oslo Kim",
    "PRP": "I we it",
    "JJ": "healthy red old small",
    "CD": "2 42 three",
    "VBD": "ate saw watched grew turned opened",
    "VBZ": "is holds works",
    "RB": "now twice slowly",
    "IN": "with on in of",
    "CC": "and or",
    ".": ". . . ?",
    "-LRB-": "-LRB-",
    "-RRB-": "-RRB-",
}


def toy_treebank(size, seed=0):
    rng = random.Random(seed)

    def grow(label, depth):
        if label not in RULES:
            return f"({label} {rng.choice(WORDS.get(label, label).split())})"
        children = RULES[label][0] if depth > 5 else rng.choice(RULES[label])
        return f"({label} {' '.join(grow(child, depth + 1) for child in children.split())})"

    return [read_tree(grow("TOP", 0)) for _ in range(size)]
