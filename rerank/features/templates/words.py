"""Families that see a word and the part of the tree above it."""

from rerank.features.atoms import Atom, Output, atom, emit, template
from rerank.features.nodes import Node, Tree


@template
def _spine(tree: Tree, tag: Node, top: int) -> Atom:
    """The path from a tag up to the node in row `top`, with the nearest sisters at each level."""
    spine, node, row = tag.label, tag, tag.head
    while row != top:
        spine = atom(
            "({} {} {} {})", tree[node.parent].label, tree[node.left].label, spine, tree[node.right].label
        )
        node, row = tree[node.parent], node.parent
    return spine


@template
def _junction(tree: Tree, tag: Node) -> Atom:
    """The brackets that close after a word, the phrase that goes on, and the brackets that open."""
    closed, node = atom(""), tag
    while not node.right:
        node = tree[node.parent]
        closed = atom("{}{}] ", closed, node.label)
    junction, row = atom("{}<{}>", closed, tree[node.parent].label), node.right
    while tree[row].first:
        junction, row = atom("{} [{}", junction, tree[row].label), tree[row].first
    return junction


@template
def word_key(tree: Tree, node: Node) -> Atom:
    if node.first:
        return 0
    parent, top = tree[node.parent], tree[node.semantic_projection]
    above = atom("above", parent.label, tree[parent.parent].label, top.label, tree[top.parent].label)
    return atom("word", node.start, node.label, above)


@template
def spine_key(tree: Tree, node: Node) -> Atom:
    if node.first or node.projection == node.semantic_projection == node.head:
        return 0
    return atom(
        "spine", node.start, _spine(tree, node, node.projection), _spine(tree, node, node.semantic_projection)
    )


@template
def junction_key(tree: Tree, node: Node) -> Atom:
    if node.first or not node.after:
        return 0
    return atom("junction", node.start, node.label, _junction(tree, node), tree[node.after].label)


@template
def trigram_key(tree: Tree, node: Node) -> Atom:
    if node.first or not node.after or not node.before:
        return 0
    return _trigram(tree, node)


@template
def word_ancestors(tree: Tree, node: Node, out: Output) -> None:
    """Each word with its tag, its parent's label and its grandparent's."""
    parent = tree[node.parent]
    emit(out, "word {}/{}", node.label, node.word)
    emit(out, "word {}/{} under {}", node.label, node.word, parent.label)
    emit(out, "word {}/{} under {} under {}", node.label, node.word, parent.label, tree[parent.parent].label)


@template
def word_projections(tree: Tree, node: Node, out: Output) -> None:
    """Each word with the largest phrase of which it is the semantic head, and that phrase's parent."""
    if not node.is_punctuation:
        top = tree[node.semantic_projection]
        emit(out, "word {} projects to {} under {}", node.word, top.label, tree[top.parent].label)


@template
def word_shapes(tree: Tree, node: Node, out: Output) -> None:
    """A tag with its word's shape and suffix, and with the words on each side."""
    emit(out, "{} of shape {} under {}", node.label, node.shape, tree[node.parent].label)
    emit(out, "{} with suffix {} under {}", node.label, node.suffix, tree[node.parent].label)
    emit(out, "{} after the word {}", node.label, tree[node.before].word)
    emit(out, "{} before the word {}", node.label, tree[node.after].word)


@template
def head_trees(tree: Tree, node: Node, out: Output) -> None:
    """All the phrases that a word heads, with the nearest sisters at each level."""
    if node.projection != node.head:
        emit(out, "syntactic spine {}", _spine(tree, node, node.projection))
    if node.semantic_projection != node.head:
        spine = _spine(tree, node, node.semantic_projection)
        emit(out, "semantic spine {}", spine)
        emit(out, "semantic spine {} of {}", spine, node.word)


@template
def bigram_trees(tree: Tree, node: Node, out: Output) -> None:
    """The smallest piece of the tree that joins two adjacent words, with neither word, either and both."""
    after = tree[node.after]
    piece = atom("{} {} {}", node.label, _junction(tree, node), after.label)
    emit(out, "fragment {}", piece)
    emit(out, "fragment {} from {}", piece, node.word)
    emit(out, "fragment {} to {}", piece, after.word)
    emit(out, "fragment {} over {} {}", piece, node.word, after.word)


@template
def _trigram(tree: Tree, node: Node) -> Atom:
    piece, tag = atom("fragment"), tree[node.before]
    for place in range(3):
        piece = atom("{} {}", piece, atom("{}/{}", tag.label, tag.word) if tag.is_function else tag.label)
        if place < 2:
            piece, tag = atom("{} {}", piece, _junction(tree, tag)), tree[tag.after]
    return piece


@template
def trigram_trees(tree: Tree, node: Node, out: Output) -> None:
    """The piece of the tree that joins three adjacent words, with the function words among them."""
    emit(out, "{}", _trigram(tree, node))


@template
def compound_key(tree: Tree, node: Node) -> Atom:
    if node.first or not node.after:
        return 0
    return atom("compound", node.start, _junction(tree, node))


@template
def noun_compounds(tree: Tree, node: Node, out: Output) -> None:
    """Whether brackets part two adjacent words, whatever their tags: in compounds the tags say little."""
    after, junction = tree[node.after], _junction(tree, node)
    closes = atom("") if node.right else atom("]")
    opens = atom("") if after.left else atom("[")
    emit(out, "words {}{} {}{}", node.word, closes, opens, after.word)
    emit(out, "words {}{} {}...", node.word, closes, opens)
    emit(out, "words ...{} {}{}", closes, opens, after.word)
    emit(out, "shapes {} {} {}", node.shape, junction, after.shape)
    emit(out, "suffixes {}{} {}{}", node.suffix, closes, opens, after.suffix)
