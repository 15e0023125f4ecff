"""Function tags, such as SBJ (after Blaheta and Charniak 2000). A phrase's whole set of them is one class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from rerank.annotation.sites import (
    batches_of,
    content_of,
    expansion,
    features_at,
    marked,
    one_row_each,
    sister,
)
from rerank.base.kernels import in_place
from rerank.features.atoms import Output, atom, emit, template
from rerank.features.nodes import Node, Tree, linked_nodes
from rerank.features.templates.spans import binned
from rerank.learn.hashed import HashedModel, Hashes
from rerank.trees.batch import ListBatch
from rerank.trees.flat import PARENT, FlatTree, Functions, tag_mask

MOST_SETS = 128  # of tags; phrases with a rarer one are not learned from
LEAST_COUNT = 2
RUN = 50  # so many trees in a row without a tag come from a treebank that has none
L1 = 2.0


@dataclass(frozen=True)
class FunctionTagger:
    sets: list[Functions]  # the first is empty
    model: HashedModel

    @classmethod
    def train(cls, trees: Sequence[FlatTree], seed: int = 0) -> "FunctionTagger | None":
        """None if the trees have no function tags."""
        runs = (trees[first : first + RUN] for first in range(0, len(trees), RUN))
        trees = [tree for run in runs if any(any(tree.node_functions) for tree in run) for tree in run]
        numbers, sets = {frozenset[str](): 0}, [Functions()]
        for tags, count in Counter(tags for tree in trees for tags in tree.node_functions).most_common():
            if count >= LEAST_COUNT and len(sets) < MOST_SETS and frozenset(tags) not in numbers:
                numbers[frozenset(tags)] = len(sets)  # written in its commonest order
                sets.append(tags)
        if len(sets) == 1:
            return None
        parts, labels = [], []
        for some, batch in batches_of(trees):
            rows, features = _features(batch)
            every = [tags for tree in trees[some] for tags in tree.node_functions]
            labels += [numbers.get(frozenset(every[row]), -1) for row in rows.tolist()]
            parts.append(features)
        known = np.flatnonzero(np.array(labels) >= 0)
        examples = one_row_each(known, np.array(labels)[known])
        return cls(sets, HashedModel.fit(Hashes.joined(parts), *examples, len(sets), L1, seed))

    def __call__(self, trees: ListBatch) -> list[list[Functions]]:
        """For each node of each tree."""
        (rows, features), chosen = _features(trees), np.zeros(len(trees.nodes), int)
        chosen[rows] = self.model.scores(features).argmax(axis=1)
        every = list(map(self.sets.__getitem__, chosen.tolist()))
        return [every[first:last] for first, last in pairwise(trees.bounds.tolist())]

    def state(self) -> dict[str, Any]:
        return {"sets": list(map(list, self.sets)), "model": self.model.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "FunctionTagger":
        sets = [tuple(map(str, tags)) for tags in state["sets"]]
        return cls(sets, HashedModel.from_state(state["model"], len(sets)))


def _features(trees: ListBatch) -> tuple[np.ndarray, Hashes]:
    """The rows of the phrases under the root, and their features."""
    rows = np.flatnonzero(~tag_mask(trees.nodes) & (trees.nodes[:, PARENT] >= 0))
    return rows, features_at(_fire, len(rows), linked_nodes(trees), rows)


@in_place
def _fire(tree: Tree, rows: np.ndarray, out: Output, bounds: np.ndarray) -> None:
    for site in range(len(rows)):
        _surroundings(tree, tree[rows[site] + 1], out)
        _words(tree, tree[rows[site] + 1], out)
        bounds[site + 1] = out[0]


@template
def _surroundings(tree: Tree, node: Node, out: Output) -> None:
    parent, left, right = tree[node.parent], sister(tree, node, False), sister(tree, node, True)
    above, verb = tree[parent.parent], tree[parent.semantic_head]
    place = atom("{} in {}, {}", node.label, parent.label, node.end <= verb.start)
    emit(out, "a {}", node.label)
    emit(out, "{}", place)
    emit(out, "{} in {} in {}", place, above.label, tree[above.parent].label)
    emit(out, "{} between {} and {}", place, left.label, right.label)
    emit(out, "{} after {} {}", place, sister(tree, left, False).label, marked(tree, left))
    emit(out, "{} before {} {}", place, marked(tree, right), sister(tree, right, True).label)
    emit(
        out, "{} between the words {} and {}", place, tree[node.before].is_punctuation, tree[node.after].label
    )
    emit(out, "{} after the word {}", place, tree[node.before].word)
    emit(out, "{} before the word {}", place, tree[node.after].word)
    emit(out, "{} among {}", place, expansion(tree, parent))
    emit(out, "{} is {}", place, expansion(tree, node))
    emit(out, "{} of length {}+, conjoined: {}", place, binned(node.end - node.start), parent.is_coordination)
    emit(out, "{} under the tag {} after {}", place, verb.label, tree[verb.before].word)
    emit(out, "{} under the word {}", place, verb.word)
    emit(out, "{} under the word {}, after {}", place, verb.word, left.label)
    emit(out, "{} under the word {}, before {}", place, verb.word, right.label)
    emit(out, "{} in {} after {}", place, marked(tree, above), sister(tree, parent, False).label)
    emit(out, "{} in a {} under the word {}", place, above.label, tree[above.semantic_head].word)
    emit(out, "{} under {} in {}", place, verb.word, marked(tree, tree[above.parent]))
    emit(out, "{} in a phrase that ends in {}", place, tree[parent.last_tag].word)


@template
def _words(tree: Tree, node: Node, out: Output) -> None:
    parent, first, head = tree[node.parent], tree[node.first_tag], tree[node.semantic_head]
    verb, content, left = tree[parent.semantic_head], content_of(tree, node), sister(tree, node, False)
    place, opening = atom("{} in {}", node.label, parent.label), marked(tree, node)
    emit(out, "{} headed by {}", node.label, head.word)
    emit(out, "{} headed by {} before its verb: {}", place, head.word, node.end <= verb.start)
    emit(out, "{} headed by a {} ending in {}", place, head.label, head.suffix)
    emit(out, "about {}", content.word)
    emit(out, "{} about {}", place, content.word)
    emit(out, "{} about {}", opening, content.word)
    emit(out, "{} about a {} of shape {}", opening, content.label, content.shape)
    emit(out, "{} about a word ending in {}", opening, content.suffix)
    emit(out, "{} about a word starting with {}", opening, content.prefix)
    emit(out, "{} about the word after {}", opening, tree[content.before].word)
    emit(out, "{} about the word before {}", opening, tree[content.after].word)
    emit(out, "{} from {} {}", node.label, first.word, tree[first.after].word)
    emit(out, "{} from {} and a {}", place, first.word, tree[first.after].label)
    emit(out, "{} to {}", node.label, tree[node.last_tag].word)
    emit(out, "{} to {} {}", node.label, tree[tree[node.last_tag].before].word, tree[node.last_tag].word)
    emit(out, "{} after {} in {}", opening, left.label, parent.label)
    emit(out, "{} after the head {}", opening, tree[left.semantic_head].word)
    emit(out, "{} under {}", opening, verb.word)
    emit(out, "{} under {} after {}", opening, verb.word, left.label)
    emit(out, "{} under a word starting with {}", opening, verb.prefix)
    emit(out, "{} under a word starting with {} after {}", opening, verb.prefix, left.label)
    emit(out, "{} under the tag {} with {}", opening, verb.label, tree[tree[parent.parent].head].word)
    emit(out, "{} {} {}", verb.prefix, opening, content.word)
    emit(out, "{} ending in {}", opening, expansion(tree, tree[node.last]))
    tag = first
    for _ in range(8 if node.end - node.start > 8 else node.end - node.start):
        emit(out, "{} holds {}", node.label, tag.word)
        tag = tree[tag.after]
