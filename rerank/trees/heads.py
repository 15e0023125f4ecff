"""Head children and head words, by rules for English after Charniak and Johnson (2005).

Syntactic heads prefer function words (auxiliary, determiner, complementiser). Semantic heads prefer
content words (main verb, noun). Where no rule applies, the head is the first child with its parent's label,
else the last child that is not punctuation, else the first child.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rerank.base.kernels import in_place
from rerank.trees.flat import LABEL, PARENT, START, Labelled

SYNTACTIC, SEMANTIC = 0, 1

PUNCTUATION_TAGS = frozenset(["``", "''", ",", ".", ":", "#", "-LRB-", "-RRB-", "HYPH", "NFP"])
CONJUNCTIONS = frozenset(["CC", "CONJP"])

_VERBS = "VB VBD VBG VBN VBP VBZ"
_PREDICATES = "first ADJP JJ S SINV SQ SBARQ"
_MODIFIER = "last $ CD JJ JJR JJS RB RBR RBS WRB VBN VBG > last ADJP ADVP"

# Parents: (syntactic rule, semantic rule). Tiers are tried in order; each takes its first or its last match.
_RULES = {
    "S SINV SQ VP RRC": (
        f"first AUX AUXG MD TO > first {_VERBS} > first VP > {_PREDICATES}",
        f"first VP > first {_VERBS} > {_PREDICATES} > first AUX AUXG MD TO",
    ),
    "SBAR SBARQ": (
        "first IN WHNP WHADVP WHPP WHADJP > first S SQ SINV SBAR SBARQ",
        "first S SQ SINV SBAR SBARQ",
    ),
    "NP NML NX NAC QP WHNP FRAG LST PRN": (
        "first POS > first DT WDT WP$ WP PRP EX > last NN NNS NNP NNPS > last $ NML NX"
        " > first NP WHNP > last QP CD JJ JJR JJS ADJP > first IN PDT RB PP",
        "last EX NN NNS NNP NNPS PRP WP > last $ NML NX > first NP WHNP"
        " > last QP CD JJ JJR JJS ADJP > last DT IN PDT POS RB WDT WP$",
    ),
    "PP WHPP PRT": ("first IN RP TO VBG VBN > first PP",) * 2,
    "ADJP WHADJP": ("last JJ JJR JJS VBN VBG > first ADJP > " + _MODIFIER,) * 2,
    "ADVP WHADVP": ("last RB RBR RBS WRB > first ADVP > " + _MODIFIER,) * 2,
    "UCP": ("first NP NML NN NNS ADJP JJ ADVP RB PP VP S SBAR",) * 2,
    "CONJP": ("last CC",) * 2,
    "INTJ": ("last INTJ UH",) * 2,
}

# A child's claim to be the head. The higher claim wins; of equal odd claims the last, of even ones the first.
_PUNCTUATION_CLAIM, _PLAIN_CLAIM, _SAME_LABEL_CLAIM, _TOP_CLAIM = 0, 1, 2, 100


class Heads(NamedTuple):
    """Both are int32 (2, nodes), indexed by SYNTACTIC or SEMANTIC and then by row of `nodes`."""

    child: np.ndarray  # the head child's row in the whole array of nodes; -1 for a tag
    word: np.ndarray  # the head word's position in the sentence


def _claims_under(rule: str) -> dict[str, int]:
    claims: dict[str, int] = {}
    for rank, tier in enumerate(rule.split(">")):
        side, *labels = tier.split()
        for label in labels:
            claims.setdefault(label, _TOP_CLAIM - 2 * rank + (side == "last"))
    return claims


_CLAIMS = {
    parent: [_claims_under(rule) for rule in rules]
    for parents, rules in _RULES.items()
    for parent in parents.split()
}


@lru_cache(maxsize=256)
def head_claims(names: tuple[str, ...]) -> np.ndarray:
    """int8 (2, parent label, child label): how strongly the child claims to be the head."""
    labels = np.array(names)
    claims = np.empty((2, len(names), len(names)), np.int8)
    claims[:] = [_PUNCTUATION_CLAIM if name in PUNCTUATION_TAGS else _PLAIN_CLAIM for name in names]
    claims[:, labels[:, None] == labels] = _SAME_LABEL_CLAIM
    for parent, name in enumerate(names):
        for kind, known in enumerate(_CLAIMS.get(name, ())):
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
    _find_heads(trees.nodes, head_claims(trees.names), child, word)
    return Heads(child, word)
