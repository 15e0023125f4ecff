"""Families that compare adjacent conjuncts: the children of a coordination but for conjunctions and punctuation."""

from rerank.features.atoms import Atom, Output, atom, emit, template
from rerank.features.nodes import Node, Tree
from rerank.features.spans import binned


@template
def _previous_conjunct(tree: Tree, node: Node) -> Node:
    other = tree[node.left]
    while other.is_punctuation or other.is_conjunction:
        other = tree[other.left]
    return other


@template
def _outline(tree: Tree, node: Node, levels: int) -> Atom:
    """The labels of the top `levels` levels of a subtree."""
    outline = node.label
    for row in range(node.first, node.last_tag + 1 if node.first else 0):
        if tree[row].depth - node.depth < levels:
            outline = atom("{} {}:{}", outline, tree[row].depth - node.depth, tree[row].label)
    return outline


@template
def conjunct_key(tree: Tree, node: Node) -> Atom:
    """Fires at the second of two conjuncts."""
    if not tree[node.parent].is_coordination or node.is_punctuation or node.is_conjunction:
        return 0
    other = _previous_conjunct(tree, node)
    if not other.parent:
        return 0
    key = atom("conjunct", tree[node.parent].label, other.start, node.right > 0)
    for row in range(tree[other.right].left, node.last_tag + 1):
        key = atom("and", key, tree[row].label, tree[row].depth - node.depth)
    return key


@template
def conjunct_lengths(tree: Tree, node: Node, out: Output) -> None:
    """How much longer a conjunct is than the one before it, from -5 to 5 words."""
    other = _previous_conjunct(tree, node)
    difference = (node.end - node.start) - (other.end - other.start)
    clipped = -5 if difference < -5 else 5 if difference > 5 else difference
    which = atom("inner") if node.right else atom("last")
    emit(out, "{} conjunct is {:+} words longer than the one before", which, clipped)


@template
def conjunct_parallelism(tree: Tree, node: Node, out: Output) -> None:
    """Whether two conjuncts have the same labels, down to each depth from 1 to 5 that they reach."""
    other, shallower = _previous_conjunct(tree, node), atom("")
    for levels in range(1, 6):
        outline = _outline(tree, node, levels)
        if outline != _outline(tree, other, levels):
            emit(out, "conjuncts differ within depth {}", levels)
        elif outline != shallower:
            emit(out, "conjuncts agree to depth {}", levels)
        shallower = outline


@template
def _likeness(one: Node, other: Node) -> Atom:
    if one.word == other.word:
        return atom("the same word")
    if one.suffix == other.suffix:
        return atom("the same suffix")
    if one.shape == other.shape:
        return atom("the shape {}", one.shape) if one.label == other.label else atom("only their shape")
    return atom("only their tag") if one.label == other.label else atom("nothing")


@template
def conjunct_words(tree: Tree, node: Node, out: Output) -> None:
    """The heads of two conjuncts, and how alike their heads, first words and last words are."""
    other, parent = _previous_conjunct(tree, node), tree[node.parent]
    left, right = tree[other.semantic_head], tree[node.semantic_head]
    pair = atom("conjuncts {} and {} in {}", other.label, node.label, parent.label)
    emit(out, "conjoined heads {} and {}", left.word, right.word)
    emit(out, "conjoined suffixes {} and {}", left.suffix, right.suffix)
    emit(out, "conjoined shapes {} and {}", left.shape, right.shape)
    emit(out, "{} with head tags {} and {}", pair, left.label, right.label)
    emit(
        out, "{} of lengths {}+ and {}+", pair, binned(other.end - other.start), binned(node.end - node.start)
    )
    heads = _likeness(left, right)
    starts = _likeness(tree[other.first_tag], tree[node.first_tag])
    emit(out, "conjuncts' heads share {}", heads)
    emit(out, "{}: heads share {}", pair, heads)
    emit(out, "{}: first words share {}", pair, starts)
    emit(out, "{}: last words share {}", pair, _likeness(tree[other.last_tag], tree[node.last_tag]))
    emit(out, "conjuncts' heads share {} and their first words {}", heads, starts)
