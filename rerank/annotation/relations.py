"""The features that choose a word's relation to its governor, and then its universal tag."""

from typing import NamedTuple

import numpy as np

from rerank.annotation.sites import expansion, features_at, marked, sister
from rerank.base.kernels import in_place
from rerank.features.atoms import Output, atom, emit, template
from rerank.features.nodes import Node, Tree
from rerank.features.templates.spans import binned
from rerank.learn.hashed import Hashes


class Arcs(NamedTuple):
    """All are rows of the table of linked nodes."""

    tags: np.ndarray  # of each word
    heads: np.ndarray  # of each node
    governors: np.ndarray  # of each tag; 0 for none

    def relation_features(self, tree: Tree) -> Hashes:
        tops = np.zeros(len(tree), np.int64)
        tops[self.heads[:0:-1]] = np.arange(len(tree) - 1, 0, -1)  # the highest is written last
        dependents = np.zeros((len(tree), 2), np.int64)
        return features_at(_fire_relations, len(self.tags), tree, self, tops, dependents)

    def tag_features(self, tree: Tree, relations: np.ndarray) -> Hashes:
        return features_at(_fire_tags, len(self.tags), tree, self, relations)


@in_place
def _fire_relations(
    tree: Tree, arcs: Arcs, tops: np.ndarray, dependents: np.ndarray, out: Output, bounds: np.ndarray
) -> None:
    """`dependents` gets a hash of each word's function words, and one of its other dependents' labels."""
    for row in arcs.tags:
        word, governor = tree[row], arcs.governors[row]
        if (
            governor
            and word.is_function
            and tops[row] == row
            or governor > row
            and tree[word.parent].head == row
        ):
            dependents[governor, 0] = atom("{} {}", dependents[governor, 0], word.word)
        if governor and not word.is_punctuation:
            dependents[governor, 1] = atom(
                "{} {} {}", dependents[governor, 1], tree[tops[row]].label, governor > row
            )
    for site in range(len(arcs.tags)):
        row = arcs.tags[site]
        top, governor = tree[tops[row]], arcs.governors[row]
        other = governor
        while other and tree[other].parent != top.parent:
            other = np.int64(tree[other].parent)
        arc = _phrases(tree, top, tree[other], out)
        _words(tree, tree[row], tree[governor], top, tree[other], out)
        emit(out, "{} with the function words {}", arc, dependents[row, 0])
        emit(out, "{} with the dependents {}", arc, dependents[row, 1])
        emit(out, "{} on a {} with the function words {}", arc, tree[governor].label, dependents[governor, 0])
        emit(out, "{} on one with the dependents {}", arc, dependents[governor, 1])
        emit(
            out, "{} on a {} that is on a {}", arc, tree[governor].label, tree[arcs.governors[governor]].label
        )
        emit(out, "{} on one that is on {}", arc, tree[arcs.governors[governor]].word)
        bounds[site + 1] = out[0]


@template
def _phrases(tree: Tree, top: Node, other: Node, out: Output) -> int:
    """`top` is the highest phrase that the word heads, and `other` is its sister that holds the governor."""
    parent, left, right = tree[top.parent], sister(tree, top, False), sister(tree, top, True)
    arc = atom(
        "{} on {} in {}, rightwards: {}", top.label, other.label, parent.label, top.start < other.start
    )
    emit(out, "a {}, rightwards: {}", top.label, top.start < other.start)
    emit(out, "{}", arc)
    emit(out, "{} between {} and {}", arc, left.label, right.label)
    emit(out, "{} after the word {}", arc, tree[top.before].word)
    emit(out, "{} before the word {}", arc, tree[top.after].word)
    emit(out, "{} among {}", arc, expansion(tree, parent))
    emit(out, "{} is {}", arc, expansion(tree, top))
    emit(out, "{} ends in {}", arc, expansion(tree, tree[top.last]))
    emit(out, "{} on {}", arc, expansion(tree, other))
    emit(out, "{} in {}, conjoined: {}", arc, marked(tree, tree[parent.parent]), parent.is_coordination)
    emit(out, "{} after {}", arc, marked(tree, sister(tree, parent, False)))
    emit(out, "{} from {}", arc, tree[top.first_tag].word)
    emit(out, "{} from {} {}", top.label, tree[top.first_tag].word, tree[tree[top.first_tag].after].word)
    emit(out, "{} to {}", arc, tree[top.last_tag].word)
    return arc


@template
def _words(tree: Tree, word: Node, governor: Node, top: Node, other: Node, out: Output) -> None:
    side = atom("{}, rightwards: {}", top.label, word.start < governor.start)
    tags = atom("{} {} on {}", side, word.label, governor.label)
    emit(out, "{}, {}+ words away", tags, binned(abs(word.start - governor.start)))
    emit(out, "{} in {} and {}", tags, tree[word.parent].label, tree[governor.parent].label)
    emit(out, "the word {}", word.word)
    emit(out, "{} the word {}", side, word.word)
    emit(out, "{} the word {} on {} in {}", side, word.word, governor.label, tree[top.parent].label)
    emit(out, "{} the word {} on {}", side, word.word, governor.word)
    emit(out, "{} on the word {}", side, governor.word)
    emit(out, "{} on the word {}", tags, governor.word)
    emit(out, "{} as {} on the word {}", side, marked(tree, top), governor.word)
    emit(out, "{} on a word starting with {} before {}", side, governor.prefix, sister(tree, top, True).label)
    emit(out, "{} of shapes {} and {}", tags, word.shape, governor.shape)
    emit(out, "{} ending in {}", tags, word.suffix)
    emit(out, "{} in a phrase with the auxiliary {}", tags, tree[other.head].word)
    emit(out, "{} with its own auxiliary {}", tags, tree[top.head].word)
    emit(out, "{} on the word after {}", tags, tree[governor.before].word)
    emit(out, "{} on the word before {}", tags, tree[governor.after].label)
    emit(out, "{} the word {} before {}", side, word.word, tree[word.after].word)
    emit(out, "{} the word {} after {}", side, word.word, tree[word.before].word)
    emit(out, "{} between a {} and a {}", tags, tree[word.before].label, tree[word.after].label)


@in_place
def _fire_tags(tree: Tree, arcs: Arcs, relations: np.ndarray, out: Output, bounds: np.ndarray) -> None:
    for site in range(len(arcs.tags)):
        word, relation = tree[arcs.tags[site]], relations[site]
        before, after, governor = tree[word.before], tree[word.after], tree[arcs.governors[arcs.tags[site]]]
        emit(out, "a {}", word.label)
        emit(out, "a {} as {}", word.label, relation)
        emit(out, "the word {}", word.word)
        emit(out, "the word {} of shape {}", word.word, word.shape)
        emit(out, "the word {} as a {}", word.word, word.label)
        emit(out, "the word {} as {}", word.word, relation)
        emit(out, "the word {} in {}", word.word, tree[word.parent].label)
        emit(out, "the word {} on a {}", word.word, governor.label)
        emit(out, "the word {} before a {}", word.word, after.label)
        emit(out, "the word {} before {}", word.word, after.word)
        emit(out, "the word {} after {}", word.word, before.word)
        emit(out, "a {} ending in {}", word.label, word.suffix)
        emit(out, "a {} starting with {}", word.label, word.prefix)
        emit(out, "a {} of shape {} between {} and {}", word.label, word.shape, before.shape, after.shape)
        emit(out, "a {} as {} on a {} of shape {}", word.label, relation, governor.label, governor.shape)
        emit(out, "a {} after {}", word.label, before.word)
        emit(out, "a {} before {}", word.label, after.word)
        emit(
            out, "a {} in {} in {}", word.label, tree[word.parent].label, tree[tree[word.parent].parent].label
        )
        bounds[site + 1] = out[0]
