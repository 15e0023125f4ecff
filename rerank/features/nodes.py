"""The table of linked nodes that templates read.

Row 0 stands for "no such node". Its label and word are NOTHING and its links lead back to itself, so a
template may step off the edge of a tree without checking.
"""

from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from rerank.base.kernels import in_place
from rerank.base.word_tables import Memo, WordTable, shape
from rerank.features.atoms import stable_hash
from rerank.trees.batch import Lists, heads_of
from rerank.trees.flat import END, LABEL, PARENT, START, NBest
from rerank.trees.heads import SEMANTIC, SYNTACTIC
from rerank.trees.scheme import Scheme

Node = Any  # one row
Tree = Any  # the table: `tree[node.parent]` is a Node

NOTHING = "(none)"

_ATOMS = ("label", "word", "shape", "prefix", "suffix")  # all but the label are set for tags only
_LINKS = (
    *("parent", "first", "last", "left", "right"),  # first and last child, nearest sisters
    *("first_tag", "last_tag", "before", "after"),  # the tags just inside and just outside the span
    *("head_child", "head", "governor", "projection"),  # syntactic; head and governor are tags
    *("semantic_child", "semantic_head", "semantic_governor", "semantic_projection"),
)
_NUMBERS = ("start", "end", "depth", "opens")  # opens: opening brackets minus closing ones among its words
_FLAGS = ("is_punctuation", "is_function", "is_conjunction", "is_clause", "is_divider")
_DERIVED_FLAGS = ("is_coordination", "is_adjunction", "is_embedded", "is_rightmost")
NODE = np.dtype(
    [(name, np.int64) for name in _ATOMS]
    + [(name, np.uint32) for name in _LINKS]
    + [(name, np.int32) for name in _NUMBERS]
    + [(name, np.bool_) for name in _FLAGS + _DERIVED_FLAGS],
    align=True,
)

_OPENS = dict.fromkeys(["(", "[", "{", "-lrb-", "-lsb-", "-lcb-", "``"], 1)
_OPENS |= dict.fromkeys([")", "]", "}", "-rrb-", "-rsb-", "-rcb-", "''"], -1)


def _word_forms(word: str) -> tuple[str, str, str, str]:
    """Lower case, shape, prefix and suffix: BMPs2 gives bmps2, Aa0, bmp and ps2."""
    lower = word.lower()
    return lower, shape(word)[:5], lower[:3], lower[-3:]


def _word_row(word: str) -> tuple[int, ...]:
    """The hashes of its forms, the brackets that it opens, and whether it divides the words around it."""
    forms = _word_forms(word)
    divides = forms[0] in _OPENS or forms[0] in ("and", "or", "but") or not any(map(str.isalnum, word))
    hashes = stable_hash(forms[0]), *map(_short_hashes.__getitem__, forms[1:])
    return *hashes, _OPENS.get(forms[0], 0), divides


_short_hashes = Memo(stable_hash)
_word_rows = WordTable(_word_row, np.int64, 6)


@lru_cache(maxsize=256)
def _label_rows(names: tuple[str, ...], scheme: Scheme) -> np.ndarray:
    """The hash and the flags of each label, and last those of NOTHING."""
    kinds = scheme.punctuation, scheme.function_words, scheme.conjunctions, scheme.clauses
    return np.array([[stable_hash(name), *(name in kind for kind in kinds)] for name in (*names, NOTHING)])


@in_place
def _link(
    tree: Tree,
    nodes: np.ndarray,
    labels: np.ndarray,
    words: np.ndarray,
    heads: np.ndarray,
    first_row: np.ndarray,
    first_word: np.ndarray,
) -> None:
    """Fill in what a node knows from its label, its words and its children."""
    tree[0].label = tree[0].word = tree[0].shape = tree[0].prefix = tree[0].suffix = labels[-1, 0]
    root = before = each = 0
    for row in range(1, len(tree)):
        node, label = tree[row], nodes[row - 1, LABEL]
        node.label, node.start, node.end = labels[label, 0], nodes[row - 1, START], nodes[row - 1, END]
        node.is_punctuation, node.is_function = labels[label, 1], labels[label, 2]
        node.is_conjunction, node.is_clause = labels[label, 3], labels[label, 4]
        node.head_child, node.semantic_child = heads[SYNTACTIC, row - 1] + 1, heads[SEMANTIC, row - 1] + 1
        if nodes[row - 1, PARENT] < 0:
            root, before, each = row, 0, each + (row > first_row[each + 1])
        else:
            node.parent = root + nodes[row - 1, PARENT]
            parent = tree[node.parent]
            node.left, node.depth, parent.last = parent.last, parent.depth + 1, row
            if node.left:
                tree[node.left].right = row
            else:
                parent.first = row
        node.before = before
        if not node.head_child:
            word = words[first_word[each] + node.start]
            node.word, node.shape, node.prefix, node.suffix = word[0], word[1], word[2], word[3]
            node.opens, node.is_divider = word[4], word[5]
            node.first_tag = node.last_tag = node.head = node.semantic_head = before = row
    after = 0
    for row in range(len(tree) - 1, 0, -1):
        node = tree[row]
        if node.first:
            node.first_tag, node.last_tag = after, tree[node.last].last_tag
            node.after, node.head = tree[node.last].after, tree[node.head_child].head
            node.semantic_head = tree[node.semantic_child].semantic_head
        else:
            node.after, after = after, row
        if node.parent:
            parent = tree[node.parent]
            parent.opens += node.opens
            parent.is_coordination |= node.is_conjunction & (node.left > 0) & (node.right > 0)
            parent.is_adjunction |= node.right == 0
            parent.is_adjunction &= node.is_punctuation | (node.label == parent.label)
        else:
            after = 0


@in_place
def _inherit(tree: Tree) -> None:
    """Fill in what a node knows from its ancestors. Conjuncts share the governor of their coordination."""
    last_word = 0
    for row in range(1, len(tree)):
        node = tree[row]
        parent = tree[node.parent]
        if not node.parent:
            last_word = node.last_tag
            while tree[last_word].is_punctuation:
                last_word = tree[last_word].before
        node.is_rightmost = (row <= last_word) & (last_word <= node.last_tag)
        node.is_embedded = parent.is_embedded | tree[parent.parent].is_clause
        shares = parent.is_coordination & (node.label == tree[parent.semantic_child].label)
        leads = (row == parent.head_child) & (node.depth > 1)
        node.projection = parent.projection if leads else row
        node.governor = parent.governor if shares | (row == parent.head_child) else parent.head
        leads = (row == parent.semantic_child) & (node.depth > 1)
        node.semantic_projection = parent.semantic_projection if leads else row
        shares |= row == parent.semantic_child
        node.semantic_governor = parent.semantic_governor if shares else parent.semantic_head


def linked_nodes(lists: Lists) -> np.ndarray:
    """NODE (1 + nodes,): row r + 1 describes row r of `lists.nodes`."""
    tree, first_row = np.zeros(len(lists.nodes) + 1, NODE), lists.bounds[lists.first_candidate]
    labels, words = _label_rows(lists.names, lists.scheme), _word_rows(lists.words)
    _link(tree, lists.nodes, labels, words, heads_of(lists).child, first_row, lists.first_word)
    _inherit(tree)
    return tree


class ReadableNodes(dict[int, Node]):
    """The same table with strings for hashes, on which templates give names. Rows are made when asked for."""

    def __init__(self, nbest: NBest) -> None:
        self._tree = linked_nodes(nbest)
        texts = [NOTHING, *nbest.names, *(form for word in nbest.words for form in _word_forms(word))]
        self._texts = {stable_hash(text): text for text in texts}

    def __missing__(self, row: int) -> Node:
        fields = dict(zip(NODE.names or (), self._tree[row].item(), strict=True))
        self[row] = SimpleNamespace(**fields | {name: self._texts.get(fields[name]) for name in _ATOMS})
        return self[row]
