"""Families that see a word, its governor and its governor's governor."""

from rerank.features.atoms import Atom, Output, atom, emit, template
from rerank.features.nodes import Node, Tree
from rerank.features.templates.spans import finely_binned


@template
def syntactic_key(tree: Tree, node: Node) -> Atom:
    if node.first or node.is_punctuation:
        return 0
    governor = tree[node.governor]
    return atom(
        "syntactic", node.start, node.label, governor.end, governor.label, tree[governor.governor].label
    )


@template
def semantic_key(tree: Tree, node: Node) -> Atom:
    if node.first or node.is_punctuation:
        return 0
    governor, top = tree[node.semantic_governor], tree[node.semantic_projection]
    link = atom("link", node.start, node.label, top.label, tree[top.parent].label)
    return atom("semantic", link, governor.end, governor.label)


@template
def object_key(tree: Tree, node: Node) -> Atom:
    preposition = tree[node.semantic_governor]
    if node.first or node.is_punctuation or not preposition.is_function:
        return 0
    site = tree[preposition.semantic_governor]
    return atom("object", node.start, node.label, preposition.end, site.end, site.label)


@template
def syntactic_heads(tree: Tree, node: Node, out: Output) -> None:
    """Chains of two and three syntactic heads."""
    governor = tree[node.governor]
    emit(out, "{} depends on {}", node.label, governor.label)
    emit(out, "{}/{} depends on {}/{}", node.label, node.word, governor.label, governor.word)
    emit(out, "{} depends on {} on {}", node.label, governor.label, tree[governor.governor].label)


@template
def head_pairs(tree: Tree, node: Node, out: Output) -> None:
    """Head-head word pairs, by semantic heads."""
    governor = tree[node.semantic_governor]
    emit(out, "{} modifies {}", node.word, governor.word)
    emit(out, "{}/{} modifies {}/{}", node.label, node.word, governor.label, governor.word)


@template
def attachments(tree: Tree, node: Node, out: Output) -> None:
    """What a phrase attaches to and how far away, with one word or neither, since word pairs are sparse."""
    governor, top = tree[node.semantic_governor], tree[node.semantic_projection]
    side = atom("before") if node.end < governor.end else atom("after")
    link = atom("{} in {} {} its head", top.label, tree[top.parent].label, side)
    distance = finely_binned(abs(node.end - governor.end))
    emit(out, "{}: {} on {}", link, node.word, governor.label)
    emit(out, "{}: {} on the word {}", link, node.label, governor.word)
    emit(out, "{}: {} on the suffix {}", link, node.word, governor.suffix)
    emit(out, "{}: {} on {}, {}+ words away", link, node.label, governor.label, distance)
    emit(out, "{}: {}, {}+ words away", link, node.word, distance)


@template
def prepositions(tree: Tree, node: Node, out: Output) -> None:
    """The site of a prepositional phrase, its preposition and its object: ate, with, cheese."""
    preposition = tree[node.semantic_governor]
    site = tree[preposition.semantic_governor]
    emit(out, "attachment {} {} {}", site.word, preposition.word, node.word)
    emit(out, "attachment to a {}: {} {}", site.label, preposition.word, node.word)
    emit(out, "attachment {} {} a {}", site.word, preposition.word, node.label)
    emit(out, "attachment {} {} the shape {}", site.word, preposition.word, node.shape)
