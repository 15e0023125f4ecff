"""Families that compare adjacent conjuncts: a coordination's children, less conjunctions and punctuation."""

from rerank.features.atoms import Atom, Output, atom, emit, template
from rerank.features.nodes import Node, Tree
from rerank.features.templates.spans import binned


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
def _spelling_likeness(one: Node, other: Node) -> Atom:
    if one.word == other.word:
        return atom("the word")
    if one.prefix == other.prefix:
        return atom("a prefix")
    if one.suffix == other.suffix:
        return atom("a suffix")
    return atom("the shape {}", one.shape) if one.shape == other.shape else atom("no spelling")


@template
def _likeness(one: Node, other: Node) -> Atom:
    spelling = _spelling_likeness(one, other)
    return atom("{} and the tag", spelling) if one.label == other.label else spelling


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


@template
def _skeleton(tree: Tree, node: Node) -> Atom:
    """A phrase's punctuation and conjunctions, with x for each run of words and nothing inside brackets."""
    outline, depth, in_run, row = atom(""), 0, False, node.first_tag
    for _ in range(node.end - node.start):
        tag = tree[row]
        if tag.is_divider and (depth <= 0 or depth + tag.opens <= 0):
            outline = atom("{} {}", outline, tag.word)
        elif depth <= 0 and not in_run:
            outline = atom("{} x", outline)
        depth, in_run, row = depth + tag.opens, not tag.is_divider, tag.after
    return outline


@template
def conjunct_echoes(tree: Tree, node: Node, out: Output) -> None:
    """Words that one conjunct repeats from the other, and likenesses that their brackets cut off."""
    other = _previous_conjunct(tree, node)
    first, last = tree[other.first_tag], tree[other.last_tag]
    emit(
        out,
        "second conjunct's start shares {} with the word before the first",
        _spelling_likeness(tree[other.before], tree[node.first_tag]),
    )
    emit(
        out,
        "first conjunct's end shares {} with the word after the second",
        _spelling_likeness(last, tree[node.after]),
    )
    emit(out, "conjuncts' starts share {}", _spelling_likeness(first, tree[node.first_tag]))
    emit(out, "conjuncts' ends share {}", _spelling_likeness(last, tree[node.last_tag]))
    same = atom("the same") if _skeleton(tree, other) == _skeleton(tree, node) else atom("different")
    emit(out, "conjuncts {} have {} punctuation", node.label, same)
    repeats, tag = 0, tree[node.first_tag]
    for _ in range(node.end - node.start):
        earlier = first
        while earlier.word != tag.word and earlier.end < other.end:
            earlier = tree[earlier.after]
        if earlier.word == tag.word:
            repeats += 1
            emit(out, "conjuncts both hold the same {}", tag.label)
        tag = tree[tag.after]
    emit(
        out,
        "conjunct {} repeats {}+ words and adds {}+",
        node.label,
        binned(repeats),
        binned(node.end - node.start - repeats),
    )
    emit(out, "conjuncts {} and {} after {}", other.label, node.label, tree[other.before].word)
