"""Families that see a phrase's label and the words or tags at its edges."""

from rerank.features.atoms import Atom, Output, atom, emit, template
from rerank.features.nodes import Node, Tree

_BIN_FLOORS = (0, 1, 2, 3, 3, 5)


@template
def binned(length: int) -> int:
    """The least length of the bin: 0, 1, 2, 3 to 4, 5 and more."""
    return _BIN_FLOORS[length] if length < 5 else 5


@template
def finely_binned(length: int) -> int:
    return length if length < 6 else 6 if length < 9 else 9 if length < 14 else 14 if length < 22 else 22


@template
def _edge_tags(tree: Tree, node: Node) -> tuple[Node, Node, Node, Node]:
    """The tags on each side of a phrase's opening bracket, and of its closing one."""
    return tree[node.before], tree[node.first_tag], tree[node.last_tag], tree[node.after]


@template
def span_key(tree: Tree, node: Node) -> Atom:
    return atom("span", node.label, node.start, node.end) if node.first and node.parent else 0


@template
def tagged_span_key(tree: Tree, node: Node) -> Atom:
    if not (node.first and node.parent):
        return 0
    before, first, last, after = _edge_tags(tree, node)
    left = atom(
        "left", node.start, tree[before.before].label, before.label, first.label, tree[first.after].label
    )
    right = atom("right", node.end, tree[last.before].label, last.label, after.label, tree[after.after].label)
    return atom("tagged span", node.label, left, right)


@template
def _edge_windows(out: Output, phrase: Atom, left: tuple[Atom, ...], right: tuple[Atom, ...]) -> None:
    """Every choice of one or two items next to the brackets. A side has two items on each side of its own."""
    far_before, before, first, second = left
    last_but_one, last, after, far_after = right
    emit(out, "{}: {} [...]", phrase, before)
    emit(out, "{}: [{} ...]", phrase, first)
    emit(out, "{}: [... {}]", phrase, last)
    emit(out, "{}: [...] {}", phrase, after)
    emit(out, "{}: {} {} [...]", phrase, far_before, before)
    emit(out, "{}: {} [{} ...]", phrase, before, first)
    emit(out, "{}: [{} {} ...]", phrase, first, second)
    emit(out, "{}: [... {} {}]", phrase, last_but_one, last)
    emit(out, "{}: [... {}] {}", phrase, last, after)
    emit(out, "{}: [...] {} {}", phrase, after, far_after)
    emit(out, "{}: [{} ... {}]", phrase, first, last)
    emit(out, "{}: {} [...] {}", phrase, before, after)
    emit(out, "{}: {} [... {}]", phrase, before, last)
    emit(out, "{}: [{} ...] {}", phrase, first, after)


@template
def edges(tree: Tree, node: Node, out: Output) -> None:
    """The tags at a phrase's edges, with and without its length."""
    before, first, last, after = _edge_tags(tree, node)
    left = (tree[before.before].label, before.label, first.label, tree[first.after].label)
    right = (tree[last.before].label, last.label, after.label, tree[after.after].label)
    _edge_windows(out, atom("tags around {}", node.label), left, right)
    _edge_windows(
        out, atom("tags around {} of length {}+", node.label, binned(node.end - node.start)), left, right
    )


@template
def word_edges(tree: Tree, node: Node, out: Output) -> None:
    """The words at a phrase's edges, with and without its length."""
    before, first, last, after = _edge_tags(tree, node)
    left = (tree[before.before].word, before.word, first.word, tree[first.after].word)
    right = (tree[last.before].word, last.word, after.word, tree[after.after].word)
    _edge_windows(out, atom("words around {}", node.label), left, right)
    _edge_windows(
        out, atom("words around {} of length {}+", node.label, binned(node.end - node.start)), left, right
    )


@template
def shape_edges(tree: Tree, node: Node, out: Output) -> None:
    """The shapes and suffixes at a phrase's edges, which stand in for rare words."""
    before, first, last, after = _edge_tags(tree, node)
    left = (tree[before.before].shape, before.shape, first.shape, tree[first.after].shape)
    right = (tree[last.before].shape, last.shape, after.shape, tree[after.after].shape)
    _edge_windows(out, atom("shapes around {}", node.label), left, right)
    emit(
        out,
        "shapes around {}: {} [{} ... {}] {}",
        node.label,
        before.shape,
        first.shape,
        last.shape,
        after.shape,
    )
    emit(out, "suffixes around {}: {} [...]", node.label, before.suffix)
    emit(out, "suffixes around {}: [{} ...]", node.label, first.suffix)
    emit(out, "suffixes around {}: [... {}]", node.label, last.suffix)
    emit(out, "suffixes around {}: [...] {}", node.label, after.suffix)


@template
def heavy(tree: Tree, node: Node, out: Output) -> None:
    """A phrase's length, how near it is to the end of the sentence, and the punctuation at its end."""
    last, after = tree[node.last_tag], tree[node.after]
    following, row = 0, node.after
    while row and following < 5:
        following, row = following + 1, tree[row].after
    inside = last.word if last.is_punctuation else atom("a word")
    outside = after.word if after.is_punctuation else atom("no punctuation")
    phrase = atom("{} of length {}+", node.label, binned(node.end - node.start))
    emit(out, "{}, {}+ words from the end, ends in {} before {}", phrase, binned(following), inside, outside)
    emit(out, "{} of {}+ words", node.label, finely_binned(node.end - node.start))


@template
def paired_brackets(tree: Tree, node: Node, out: Output) -> None:
    """A phrase that holds only one of a pair of brackets or quotes."""
    if node.opens:
        side = atom("opening") if node.opens > 0 else atom("closing")
        emit(out, "phrase with an unpaired {} bracket", side)
        emit(out, "{} with an unpaired {} bracket", node.label, side)
