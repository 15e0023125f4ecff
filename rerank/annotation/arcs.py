"""Which word each word depends on. The children of a phrase form a small dependency tree of their own.

Its root gives the phrase its head, so a phrase always has just one word whose governor lies outside it.
"""

from typing import NamedTuple

import numpy as np

from rerank.annotation.sites import content_of, expansion, features_at, marked
from rerank.base.kernels import in_place, inlined
from rerank.features.atoms import Output, atom, emit, template
from rerank.features.nodes import Node, Tree
from rerank.features.templates.spans import binned
from rerank.learn.hashed import Hashes

MOST_CHILDREN = 60  # in a wider phrase, all depend on the child that the head rules choose


class Families(NamedTuple):
    """The children of each phrase. Each has a row for depending on each sister, and one for heading it."""

    children: np.ndarray  # int64: rows of the table of linked nodes, phrase by phrase
    first_child: np.ndarray  # int64 (phrases + 1,)
    first_row: np.ndarray  # int64 (phrases + 1,); a phrase with no choice to make has no rows

    @classmethod
    def of(cls, tree: Tree) -> "Families":
        parents = tree["parent"].astype(np.int64)
        sizes = np.bincount(parents)
        children, sizes = np.argsort(parents, kind="stable")[sizes[0] :], sizes[1:][sizes[1:] > 0]
        bounds = np.zeros((2, len(sizes) + 1), np.int64)
        bounds[:, 1:] = np.cumsum([sizes, sizes**2 * ((sizes > 1) & (sizes <= MOST_CHILDREN))], axis=1)
        return cls(children, *bounds)

    def features(self, tree: Tree) -> Hashes:
        return features_at(_fire, self.first_row[-1], tree, self)

    def attach(self, tree: Tree, scores: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """For each linked node, the row of its head's tag; and for each tag, its governor's, or 0.

        With no scores, the head rules decide.
        """
        heads, governors = np.arange(len(tree)), np.zeros(len(tree), np.int64)
        families = self._replace(first_row=0 * self.first_row) if scores is None else self
        size = MOST_CHILDREN
        charts = np.empty((4, size, size), np.float32), np.empty((4, size, size), np.int64)
        flat = np.zeros(0, np.float32) if scores is None else scores.flatten()
        _attach(tree, families, flat, *charts, np.empty((4 * size, 3), np.int64), heads, governors)
        return heads, governors


@in_place
def _fire(tree: Tree, families: Families, out: Output, bounds: np.ndarray) -> None:
    children, first_child, first_row = families
    row = 0
    for phrase in range(len(first_child) - 1):
        first, last = first_child[phrase], first_child[phrase + 1] * (first_row[phrase + 1] > row)
        for one in range(first, last):
            for other in range(first, last):
                if one == other:
                    _as_head(tree, tree[children[one]], out)
                else:
                    _as_dependent(tree, tree[children[one]], tree[children[other]], other - one, out)
                row += 1
                bounds[row] = out[0]


@template
def _as_head(tree: Tree, node: Node, out: Output) -> None:
    parent, word, left, right = tree[node.parent], tree[node.head].word, tree[node.left], tree[node.right]
    role = atom("{} heads {}", node.label, parent.label)
    emit(out, "{}, by rule: {}", role, tree[parent.semantic_child].start == node.start)
    emit(out, "{} between {} and {}", role, left.label, right.label)
    emit(out, "{} after {} {}", role, tree[left.left].label, left.label)
    emit(out, "{} before {} {}", role, right.label, tree[right.right].label)
    emit(out, "{} among {} at {}", role, expansion(tree, parent), binned(node.start - parent.start))
    emit(out, "{} with {}", role, word)
    emit(out, "{} with {} before {}", role, word, right.label)
    emit(out, "{} with {} before {}", role, word, marked(tree, right))
    emit(out, "{} with {} after {}", role, word, left.label)
    emit(out, "{} after the word {}", role, tree[left.head].word)
    emit(out, "{} before the word {}", role, tree[node.after].word)
    emit(out, "{} in a phrase that starts with {}", marked(tree, node), tree[parent.first_tag].word)
    emit(out, "{} with {} in {} after {}", role, word, tree[parent.parent].label, tree[parent.before].word)
    emit(out, "{} with {} after {}", role, word, tree[tree[parent.parent].before].word)
    emit(out, "{} with {} before {} after {}", role, word, right.label, tree[parent.before].label)
    emit(out, "{} of shape {} beside {} {}", role, tree[node.head].shape, left.shape, right.shape)
    emit(out, "{} about {} after {}", role, content_of(tree, node).word, left.label)
    emit(out, "{} is {}", role, expansion(tree, node))


@template
def _as_dependent(tree: Tree, node: Node, other: Node, offset: int, out: Output) -> None:
    parent, word, other_word = tree[node.parent], tree[node.head].word, tree[other.head].word
    earlier, later = (node, other) if offset > 0 else (other, node)
    between, row = atom(""), earlier.right
    for _ in range(3 if abs(offset) > 4 else abs(offset) - 1):
        between, row = atom("{} {}", between, tree[row].label), tree[row].right
    arc = atom("{} on {} in {}, rightwards: {}", node.label, other.label, parent.label, offset > 0)
    near = atom("{}, adjacent: {}", arc, abs(offset) == 1)
    is_head = tree[parent.semantic_child].start == other.start
    emit(out, "{} at {}+, head by rule: {}", arc, binned(abs(offset)), is_head)
    emit(out, "{} over{}", arc, between)
    emit(out, "{} over{} within {} and {}", arc, between, tree[earlier.left].label, tree[later.right].label)
    emit(out, "{} with {}", near, word)
    emit(out, "{} to {}", near, other_word)
    emit(out, "{} with {} to {}", near, word, other_word)
    emit(out, "{} from {} to {}", near, marked(tree, node), marked(tree, other))
    emit(out, "{} from between {} and {}", arc, tree[node.left].label, tree[node.right].label)
    emit(out, "{} to between {} and {}", arc, tree[other.left].label, tree[other.right].label)
    emit(out, "{} with {} before {}", near, word, tree[other.right].label)
    emit(out, "{} to the word after {}", near, tree[other.before].word)
    emit(out, "{} to the word before {}", near, tree[other.after].word)
    emit(out, "{} from the word after {}", near, tree[node.before].word)
    emit(out, "{} of shapes {} and {}", near, tree[node.head].shape, tree[other.head].shape)
    emit(out, "{} of tags {} and {}", near, tree[node.semantic_head].label, tree[other.semantic_head].label)
    emit(out, "{} among {} at {}", arc, expansion(tree, parent), offset)
    emit(out, "{} in {} after {}", arc, tree[parent.parent].label, tree[parent.before].word)
    emit(out, "{} to {} in {}", word, other.label, offset > 0)
    emit(out, "{} to {} at {}", word, other_word, offset)


_LEFT_DONE, _RIGHT_DONE, _LEFT_ARC, _RIGHT_ARC = range(4)  # Eisner's spans, by the side that the head faces


@inlined
def _fill_chart(scores: np.ndarray, size: int, chart: np.ndarray, splits: np.ndarray) -> None:
    """The best projective spans (Eisner 1996). scores[size * i + j] is for i depending on j."""
    for i in range(size):
        chart[_LEFT_DONE, i, i] = chart[_RIGHT_DONE, i, i] = 0
    for width in range(1, size):
        for i in range(size - width):
            j = i + width
            for kind in (_LEFT_ARC, _RIGHT_ARC, _LEFT_DONE, _RIGHT_DONE):
                chart[kind, i, j] = -np.inf
                for k in range(i, j):
                    if kind == _LEFT_DONE:
                        score = chart[_LEFT_DONE, i, k] + chart[_LEFT_ARC, k, j]
                    elif kind == _RIGHT_DONE:
                        score = chart[_RIGHT_ARC, i, k + 1] + chart[_RIGHT_DONE, k + 1, j]
                    else:
                        arc = scores[size * i + j if kind == _LEFT_ARC else size * j + i]
                        score = chart[_RIGHT_DONE, i, k] + chart[_LEFT_DONE, k + 1, j] + arc
                    if score > chart[kind, i, j]:
                        chart[kind, i, j], splits[kind, i, j] = score, k


@inlined
def _push(stack: np.ndarray, depth: int, kind: int, i: int, j: int) -> int:
    stack[depth, 0], stack[depth, 1], stack[depth, 2] = kind, i, j
    return depth + (i < j)


@in_place
def _attach(
    tree: Tree,
    families: Families,
    scores: np.ndarray,
    chart: np.ndarray,
    splits: np.ndarray,
    stack: np.ndarray,
    heads: np.ndarray,
    governors: np.ndarray,
) -> None:
    children, first_child, first_row = families
    for phrase in range(len(first_child) - 2, -1, -1):
        own, row = children[first_child[phrase] : first_child[phrase + 1]], first_row[phrase]
        parent, size = tree[own[0]].parent, len(own)
        if row == first_row[phrase + 1]:
            heads[parent] = heads[tree[parent].semantic_child]
            for child in own:
                governors[heads[child]] = heads[parent] if heads[child] != heads[parent] else 0
            continue
        _fill_chart(scores[row:], size, chart, splits)
        root, best = 0, -np.inf
        for i in range(size):
            score = chart[_LEFT_DONE, 0, i] + chart[_RIGHT_DONE, i, size - 1] + scores[row + (size + 1) * i]
            if score > best:
                root, best = i, score
        heads[parent] = heads[own[root]]
        depth = _push(stack, _push(stack, 0, _LEFT_DONE, 0, root), _RIGHT_DONE, root, size - 1)
        while depth:
            depth -= 1
            kind, i, j = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            k = splits[kind, i, j]
            if kind == _LEFT_DONE:
                depth = _push(stack, _push(stack, depth, _LEFT_DONE, i, k), _LEFT_ARC, k, j)
            elif kind == _RIGHT_DONE:
                depth = _push(stack, _push(stack, depth, _RIGHT_ARC, i, k + 1), _RIGHT_DONE, k + 1, j)
            else:
                dependent, governor = (i, j) if kind == _LEFT_ARC else (j, i)
                governors[heads[own[dependent]]] = heads[own[governor]]
                depth = _push(stack, _push(stack, depth, _RIGHT_DONE, i, k), _LEFT_DONE, k + 1, j)
