"""One analysis for the treebanks that the English models learn from: the original Penn Treebank's.

Noun phrases are flat (no NML or NX), `to` is TO, and hyphenated words are single tokens.
"""

import html
import re
from collections.abc import Iterable
from dataclasses import replace

from nltk.tree import Tree

from rerank.text.spelling import spell
from rerank.trees.flat import FlatTree
from rerank.trees.interop import as_flat, to_nltk
from rerank.trees.scheme import PENN_TAGS

SPLIT_STRIDE = 2  # one tree in so many keeps its hyphens apart, as text from other tokenisers has them

PENN_PHRASES = frozenset(
    "TOP ADJP ADVP CONJP FRAG INTJ LST NAC NP PP PRN PRT QP RRC S SBAR SBARQ SINV SQ UCP VP "  # noqa: SIM905
    "WHADJP WHADVP WHNP WHPP X".split()
)
SPLICED = {"NML", "NX", "CIT", "REF", *PENN_TAGS}
TAGS = {
    **{"-LSB-": "-LRB-", "-RSB-": "-RRB-", "HYPH": ":", "NFP": ":", ",": ":"},
    **{"AFX": "JJ", "GW": "JJ", "ADD": "NN", "XX": "FW", "BES": "VBZ", "HVS": "VBZ", "PRO$": "PRP$"},
}
WORD_TAGS = {"to": "TO", ",": ",", "``": "``", "`": "``", "''": "''"} | dict.fromkeys((";", ":", "--"), ":")
JOINED_TAGS = {"ADJP": "JJ", "ADVP": "RB", "PP": "RB"}
WH_TAGS = {"WDT", "WP", "WP$", "WRB"}


def english_trees(trees: Iterable[FlatTree], split_stride: int = SPLIT_STRIDE) -> list[FlatTree]:
    """Each sentence once, since a copy in another jackknife fold would show the first stage its answer.

    A tree that is left with a label that the Penn Treebank lacks is dropped.
    """
    converted: dict[tuple[str, ...], FlatTree] = {}
    for number, tree in enumerate(trees):
        as_spelled = replace(tree, words=spell([_unescaped(word) for word in tree.words]))
        whole = to_nltk(as_spelled)
        for node, functions in zip(whole.subtrees(), tree.node_functions, strict=True):
            node.functions = functions
        for root in _convert(whole, join_hyphens=number % split_stride > 0):
            if all(
                node.label() in (PENN_TAGS if _is_tag(node) else PENN_PHRASES) for node in root.subtrees()
            ):
                converted.setdefault(tuple(root.leaves()), _with_functions(root))
    return list(converted.values())


def _with_functions(root: Tree) -> FlatTree:
    for node in root.subtrees():
        node.set_label("-".join((node.label(), *getattr(node, "functions", ()))))
    return as_flat(root)


def _unescaped(word: str) -> str:
    """MASC writes a slash as `$$` and a tilde as `XTILDE`, and has a few HTML entities."""
    word = word.replace("$$", "/").replace("XTILDE", "~")
    return html.unescape(word) if re.fullmatch(r"&#?\w+;", word) else word


def _convert(node: Tree, join_hyphens: bool) -> list[Tree]:
    """The nodes that take this one's place."""
    label = node.label()
    if _is_tag(node):
        return [_retag(label, node[0])]
    if label == "EDITED":  # a speaker's false start
        return []
    children = _join_hyphens(node) if join_hyphens else node
    children = _close_brackets([new for child in children for new in _convert(child, join_hyphens)])
    if label in SPLICED or not children:
        return children
    if label in ("SBAR", "SBARQ") and len(children) > 1:
        _mark_wh_phrase(children[0])
    node[:] = children
    return [node]


def _is_tag(node: Tree) -> bool:
    return isinstance(node[0], str)


def _retag(tag: str, word: str) -> Tree:
    if (tag, word) == (".", "/"):  # how MASC ends a spoken sentence
        word = "."
    if (tag, word) == ("HYPH", "/"):
        tag = "CC"
    if tag in (",", ".", "NFP") and re.fullmatch(
        r"[.?!]|[?!]+|\.\.+|-+", word
    ):  # MASC tags these by their use
        tag = ":" if word.startswith(("..", "-")) else "."
    return Tree(WORD_TAGS.get(word.lower(), TAGS.get(tag, tag)), [word])


def _close_brackets(children: list[Tree]) -> list[Tree]:
    """MASC often leaves a closing bracket outside the phrase that has the opening one. Move it in."""
    kept: list[Tree] = []
    for child in children:
        opener = _with_open_bracket(kept[-1]) if kept and child.label() == "-RRB-" else None
        (kept if opener is None else opener).append(child)
    return kept


def _with_open_bracket(node: Tree) -> Tree | None:
    """The lowest phrase along the node's right edge that opens a bracket and does not close it."""
    if _is_tag(node):
        return None
    labels = [child.label() for child in node]
    return _with_open_bracket(node[-1]) or (node if labels.count("-LRB-") > labels.count("-RRB-") else None)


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
