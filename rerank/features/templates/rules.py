"""Families that see a phrase and its children."""

from rerank.features.atoms import Atom, Output, atom, emit, template
from rerank.features.nodes import Node, Tree
from rerank.features.templates.spans import binned


@template
def _expansion(tree: Tree, node: Node) -> Atom:
    rule, row = atom("{} ->", node.label), node.first
    while row:
        rule, row = atom("{} {}", rule, tree[row].label), tree[row].right
    return rule


@template
def _with_role(tree: Tree, node: Node) -> Atom:
    parent = tree[node.parent]
    if parent.is_coordination:
        return atom("conjunct {}", node.label) if node.right else atom("last conjunct {}", node.label)
    return atom("adjoined {}", node.label) if parent.is_adjunction else node.label


@template
def rule_key(tree: Tree, node: Node) -> Atom:
    if not node.first:
        return 0
    parent = tree[node.parent]
    above = atom("above", _with_role(tree, node), _with_role(tree, parent), tree[parent.parent].label)
    return atom("rule", _expansion(tree, node), above, node.is_embedded, node.is_rightmost)


@template
def headed_rule_key(tree: Tree, node: Node) -> Atom:
    if not (node.first and node.parent):
        return 0
    key, row = atom("headed rule", node.label, node.start), node.first
    while row:
        child = tree[row]
        head, semantic = tree[child.head], tree[child.semantic_head]
        heads = atom("heads", head.label, head.start, semantic.label, semantic.start)
        key, row = atom("and", key, child.label, child.end, heads), child.right
    return key


@template
def rules(tree: Tree, node: Node, out: Output) -> None:
    """Rule counts: plain, marked as in a main or an embedded clause, and marked as a conjunct."""
    rule = _expansion(tree, node)
    emit(out, "rule {}", rule)
    emit(out, "rule {}, {}", rule, atom("embedded") if node.is_embedded else atom("not embedded"))
    if _with_role(tree, node) != node.label:
        emit(out, "rule {} as {}", rule, _with_role(tree, node))


@template
def rule_ancestors(tree: Tree, node: Node, out: Output) -> None:
    """Each rule with its parent's and its grandparent's labels."""
    rule, parent = _expansion(tree, node), tree[node.parent]
    emit(out, "rule {} under {}", rule, parent.label)
    emit(out, "rule {} under {} under {}", rule, parent.label, tree[parent.parent].label)


@template
def ngrams(tree: Tree, node: Node, out: Output) -> None:
    """One, two and three adjacent children, and on which side of the head they end."""
    place = atom("{} under {}", _with_role(tree, node), _with_role(tree, tree[node.parent]))
    clause = atom("embedded") if node.is_embedded else atom("not embedded")
    previous, row = tree[0], node.first
    while True:
        child = tree[row]
        side = atom("up to the head") if 0 < row <= node.head_child else atom("after the head")
        if row:
            emit(out, "child {} {} of {}", child.label, side, place)
        emit(out, "children {} {} {} of {}, {}", previous.label, child.label, side, place, clause)
        if previous.start < previous.end:
            three = atom("{} {} {}", tree[previous.left].label, previous.label, child.label)
            emit(out, "children {} {} of {}", three, side, node.label)
            emit(out, "children {} {} of {}, {}", three, side, place, clause)
        if not row:
            return
        previous, row = child, child.right


@template
def right_branch(tree: Tree, node: Node, out: Output) -> None:
    """Phrases on and off the path from the root to the last word that is not punctuation."""
    emit(out, "phrase {} the rightmost branch", atom("on") if node.is_rightmost else atom("off"))


@template
def _with_function_word(tree: Tree, node: Node) -> Atom:
    head = tree[node.head]
    return atom("{}/{}", node.label, head.word) if head.is_function else node.label


@template
def lexical_rules(tree: Tree, node: Node, out: Output) -> None:
    """Rules with their head word, with their children's function words, and with both."""
    head, rule = tree[node.head], _expansion(tree, node)
    marked, row = atom("{} ->", node.label), node.first
    while row:
        marked, row = atom("{} {}", marked, _with_function_word(tree, tree[row])), tree[row].right
    emit(out, "rule {} headed by {}/{}", rule, head.label, head.word)
    emit(out, "rule {} about a {}", rule, tree[node.semantic_head].label)
    if node.semantic_head != node.head:
        emit(out, "rule {} about {}", rule, tree[node.semantic_head].word)
    if marked != rule:
        emit(out, "rule with words {}", marked)
        emit(out, "rule with words {} headed by {}", marked, head.word)


@template
def lexical_ngrams(tree: Tree, node: Node, out: Output) -> None:
    """Two adjacent children, with the head word or with their function words."""
    word, previous, row = tree[node.semantic_head].word, tree[0], node.first
    while True:
        child = tree[row]
        side = atom("up to the head") if 0 < row <= node.semantic_child else atom("after the head")
        emit(out, "children {} {} {} of {} about {}", previous.label, child.label, side, node.label, word)
        if tree[previous.head].is_function or tree[child.head].is_function:
            left, right = _with_function_word(tree, previous), _with_function_word(tree, child)
            emit(out, "children with words {} {} {} of {}", left, right, side, node.label)
        if not row:
            return
        previous, row = child, child.right


@template
def sisters(tree: Tree, node: Node, out: Output) -> None:
    """Adjacent children, one a phrase: the words where they meet, their lengths, and their heads' tags."""
    left = tree[node.first]
    while left.right:
        right = tree[left.right]
        if left.first or right.first:
            pair = atom("{} {} in {}", left.label, right.label, node.label)
            emit(out, "{} meet after {}", pair, tree[left.last_tag].word)
            emit(out, "{} meet before {}", pair, tree[right.first_tag].word)
            emit(
                out,
                "{} of lengths {}+ and {}+",
                pair,
                binned(left.end - left.start),
                binned(right.end - right.start),
            )
            emit(
                out,
                "{} with head tags {} and {}",
                pair,
                tree[left.semantic_head].label,
                tree[right.head].label,
            )
            emit(out, "{} with heads {} and {}", pair, tree[left.semantic_head].label, tree[right.head].word)
        left = right
