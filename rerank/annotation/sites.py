"""What the annotators' templates share. Saved models depend on the templates' wording."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from rerank.features.atoms import Atom, atom, template
from rerank.features.nodes import Node, Tree
from rerank.learn.hashed import Hashes
from rerank.trees.batch import ListBatch
from rerank.trees.flat import FlatTree

MOST_FEATURES = 72  # at one site
TREES_AT_ONCE = 500  # in training


def features_at(fire: Callable[..., None], sites: int, *inputs: Any) -> Hashes:
    """`fire(*inputs, out, bounds)` emits the features of each site, and notes where they end."""
    out, bounds = np.empty(sites * MOST_FEATURES + 2, np.int64), np.zeros(sites + 1, np.int64)
    out[0] = 0
    fire(*inputs, out, bounds)
    return Hashes(out[1 : bounds[-1] + 1].astype(np.uint32), bounds)


def batches_of(trees: Sequence[FlatTree]) -> Iterator[tuple[slice, ListBatch]]:
    for first in range(0, len(trees), TREES_AT_ONCE):
        some = slice(first, first + TREES_AT_ONCE)
        yield some, ListBatch.of_trees(trees[some])


def one_row_each(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups and answers of examples that choose only a class."""
    return np.column_stack([rows, rows + 1]), np.column_stack([rows, labels])


@template
def content_of(tree: Tree, node: Node) -> Node:
    """The tag of a phrase's semantic head, or of its object if that head is a preposition."""
    head = tree[node.semantic_head]
    if node.first and head.is_function and head.right and tree[head.right].first:
        return tree[tree[head.right].semantic_head]
    return head


@template
def marked(tree: Tree, node: Node) -> Atom:
    """A label, with the word that it starts with if that is a function word or punctuation."""
    first = tree[node.first_tag]
    return atom("{}/{}", node.label, first.word) if first.is_function or first.is_punctuation else node.label


@template
def expansion(tree: Tree, node: Node) -> Atom:
    """A label and those of its first few children, less punctuation."""
    rule, row, count = atom("{} ->", node.label), node.first, 0
    while row and count < 5:
        if not tree[row].is_punctuation:
            rule, count = atom("{} {}", rule, tree[row].label), count + 1
        row = tree[row].right
    return rule


@template
def sister(tree: Tree, node: Node, rightwards: bool) -> Node:
    """The nearest one that is not punctuation, within a few."""
    other = node
    for _ in range(4):
        other = tree[other.right if rightwards else other.left]
        if not other.is_punctuation:
            break
    return other
