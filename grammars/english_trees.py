"""One analysis for the three treebanks that the `english` model learns from: the original Penn Treebank's.

Noun phrases are flat (no NML or NX), `to` is TO, and hyphenated words are single tokens.
"""

from collections.abc import Sequence

from nltk.tree import Tree

from rerank.trees.flat import FlatTree
from rerank.trees.interop import as_flat, to_nltk

SPLIT_STRIDE = 3  # one tree in so many keeps its hyphens apart, as text from other tokenisers has them

SPLICED = {"NML", "NX", "CIT"}
TAGS = {"-LSB-": "-LRB-", "-RSB-": "-RRB-", "AFX": "JJ", "HYPH": ":", "NFP": ":", "NP-SBJ": "NN", "XX": "FW"}
WORD_TAGS = {"to": "TO", ";": ":"}
JOINED_TAGS = {"ADJP": "JJ", "ADVP": "RB", "PP": "RB"}
WH_TAGS = {"WDT", "WP", "WP$", "WRB"}


def english_trees(
    masc: Sequence[FlatTree], gum: Sequence[FlatTree], craft: Sequence[FlatTree]
) -> list[FlatTree]:
    """No tree is repeated: a copy in another jackknife fold would show the first stage its answer."""
    trees = []
    for number, tree in enumerate([*masc, *gum, *craft]):
        converted = _convert(to_nltk(tree), join_hyphens=number % SPLIT_STRIDE > 0)
        trees += map(as_flat, converted)
    return trees


def _convert(node: Tree, join_hyphens: bool) -> list[Tree]:
    """The nodes that take this one's place."""
    label = node.label()
    if _is_tag(node):
        return [_retag(label, node[0])]
    if label == "EDITED":  # a speaker's false start
        return []
    children = _join_hyphens(node) if join_hyphens else node
    children = [new for child in children for new in _convert(child, join_hyphens)]
    if label in SPLICED or not children:
        return children
    if label in ("SBAR", "SBARQ") and len(children) > 1:
        _mark_wh_phrase(children[0])
    return [Tree(label, children)]


def _is_tag(node: Tree) -> bool:
    return isinstance(node[0], str)


def _retag(tag: str, word: str) -> Tree:
    if (tag, word) == (".", "/"):  # how MASC ends a spoken sentence
        word = "."
    if (tag, word) == ("HYPH", "/"):
        tag = "CC"
    return Tree(WORD_TAGS.get(word.lower(), TAGS.get(tag, tag)), [word])


def _join_hyphens(phrase: Tree) -> list[Tree]:
    """The phrase's children, with sister words around a hyphen made one word."""
    children: list[Tree] = []
    for place, child in enumerate(phrase):
        is_modifier = place + 1 < len(phrase) and phrase.label() in ("NP", "NML")
        if is_modifier and child.label() in ("ADJP", "NML") and len(child) > 1:
            inner = _join_hyphens(child)
            if len(inner) == 1:  # a modifier of one word has no bracket
                child = Tree("NNP" if inner[0].label() == "NNP" else "JJ", inner[0])
        children.append(child)
        run = children[-3:]
        if len(run) == 3 and all(map(_is_tag, run)) and run[1] == Tree("HYPH", ["-"]):
            head = run[0] if child.label() == "CD" else child  # Pax-6 is a noun
            tag = JOINED_TAGS.get(phrase.label(), head.label())
            children[-3:] = [Tree(tag, ["".join(part[0] for part in run)])]
    return children


def _mark_wh_phrase(phrase: Tree) -> None:
    """GUM has a plain NP where a clause opens with `which` or `who`."""
    if phrase.label() == "PP" and not _is_tag(phrase[-1]):
        _mark_wh_phrase(phrase[-1])
        if phrase[-1].label() == "WHNP":
            phrase.set_label("WHPP")
    elif phrase.label() in ("NP", "ADVP", "ADJP") and phrase.pos()[0][1] in WH_TAGS:
        phrase.set_label("WH" + phrase.label())
