"""Head children and head words, by the rules of a treebank's scheme.

Syntactic heads prefer function words (auxiliary, determiner, complementiser). Semantic heads prefer
content words (main verb, noun). Where no rule applies, the head is the first child with its parent's label,
else the last child that is not punctuation, else the first child.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rerank.base.kernels import in_place
from rerank.trees.flat import END, LABEL, PARENT, START, Labelled
from rerank.trees.scheme import Scheme

SYNTACTIC, SEMANTIC = 0, 1

# A child's claim to be the head. The higher claim wins; of equal odd claims the last, of even ones the first.
_PUNCTUATION_CLAIM, _PLAIN_CLAIM, _SAME_LABEL_CLAIM, _TOP_CLAIM = 0, 1, 2, 20_000


class Heads(NamedTuple):
    """Both are int32 (2, nodes), indexed by SYNTACTIC or SEMANTIC and then by row of `nodes`."""

    child: np.ndarray  # the head child's row in the whole array of nodes; -1 for a tag
    word: np.ndarray  # the head word's position in the sentence


@lru_cache(maxsize=4096)
def _claims_under(rule: str) -> dict[str, int]:
    claims: dict[str, int] = {}
    for rank, tier in enumerate(rule.split(" > ")):
        side, *labels = tier.split(" ")
        for label in labels:
            claims.setdefault(label, _TOP_CLAIM - 2 * rank + (side == "last"))
    return claims


@lru_cache(maxsize=256)
def head_claims(names: tuple[str, ...], scheme: Scheme) -> np.ndarray:
    """int16 (2, parent label, child label): how strongly the child claims to be the head."""
    labels, rules = np.array(names), {parent: own for parent, *own in scheme.head_rules}
    claims = np.empty((2, len(names), len(names)), np.int16)
    claims[:] = [_PUNCTUATION_CLAIM if name in scheme.punctuation else _PLAIN_CLAIM for name in names]
    claims[:, labels[:, None] == labels] = _SAME_LABEL_CLAIM
    for parent, name in enumerate(names):
        for kind, known in enumerate(map(_claims_under, rules.get(name, ()))):
            otherwise = claims[kind, parent].tolist()
            claims[kind, parent] = [known.get(*pair) for pair in zip(names, otherwise, strict=True)]
    return claims


@in_place
def _find_heads(nodes: np.ndarray, claims: np.ndarray, child: np.ndarray, word: np.ndarray) -> None:
    """Both outputs start as -1. Until the second loop, `word` holds the best claim made to each parent."""
    root = 0
    for row in range(len(nodes)):
        if nodes[row, PARENT] < 0:
            root = row
            continue
        parent = np.uint32(root + nodes[row, PARENT])
        above, label = np.uint32(nodes[parent, LABEL]), np.uint32(nodes[row, LABEL])
        for kind in range(2):
            claim, best, holder = claims[kind, above, label], word[kind, parent], child[kind, parent]
            child[kind, parent] = holder + (claim + (claim & 1) > best) * (row - holder)
            word[kind, parent] = max(claim, best)
    for row in range(len(nodes) - 1, -1, -1):
        for kind in range(2):
            word[kind, row] = nodes[row, START]
            word[kind, row] = word[kind, np.uint32(max(row, child[kind, row]))]


def find_heads(trees: Labelled) -> Heads:
    """The heads of every node of one tree, or of many laid end to end."""
    child, word = np.full((2, 2, len(trees.nodes)), -1, np.int32)
    _find_heads(trees.nodes, head_claims(trees.names, trees.scheme), child, word)
    return Heads(child, word)


def governors_of(nodes: np.ndarray, heads: Heads) -> np.ndarray:
    """int32: for each word of each tree in turn, its semantic governor's position. A root has its own."""
    governors = np.empty(nodes[nodes[:, PARENT] < 0, END].sum(), np.int32)
    _find_governors(nodes, heads.word[SEMANTIC], governors)
    return governors


@in_place
def _find_governors(nodes: np.ndarray, word: np.ndarray, governors: np.ndarray) -> None:
    root = first = following = 0
    for row in range(len(nodes)):
        if nodes[row, PARENT] < 0:
            root, first, following = row, following, following + nodes[row, END]
            governors[first + word[row]] = word[row]
        elif word[row] != word[root + nodes[row, PARENT]]:
            governors[first + word[row]] = word[root + nodes[row, PARENT]]
