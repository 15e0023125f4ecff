"""Between flat trees and what users hand us or ask for: `nltk.Tree` and bracketed strings."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rerank.base.errors import InputError
from rerank.trees.brackets import read_tree, scan_each
from rerank.trees.cleaning import clean
from rerank.trees.flat import FlatTree, tag_mask
from rerank.trees.scanner import MAX_DEPTH

if TYPE_CHECKING:
    from nltk import Tree

_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"} | dict.fromkeys(" \t\n\v\f\r", "_"))


def as_flat(tree: Any) -> FlatTree:
    """A cleaned flat tree."""
    tree = unwrapped(tree)
    return tree if isinstance(tree, FlatTree) else read_tree(as_text(tree))


def to_nltk(tree: FlatTree) -> "Tree":
    from nltk import Tree

    made: list[Tree] = []
    for (label, start, _, parent), is_tag in zip(
        tree.nodes.tolist(), tag_mask(tree.nodes).tolist(), strict=True
    ):
        made.append(Tree(tree.names[label], [tree.words[start]] if is_tag else []))
        if parent >= 0:
            made[parent].append(made[-1])
    return made[0]


def optional_tree(item: Any, place: str) -> FlatTree | None:
    """A cleaned flat tree, or None for None, a blank string or a tree with no words."""
    item = unwrapped(item)
    if item is None or isinstance(item, FlatTree):
        return item
    try:
        text = as_text(item)
        return clean(scan_each([text])).trees()[0] if text.strip() else None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def as_items(source: Any) -> Iterable[Any]:
    """A lone path or tree stands for a list of one."""
    is_one = isinstance(source, str | os.PathLike | FlatTree) or _is_nltk(source)
    if is_one or unwrapped(source) is not source:
        return [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"expected trees or a path but found {type(source).__name__}")
    return source


def unwrapped(item: Any) -> Any:
    """The tree of one of our parses or results, None for an empty result, and anything else as it is."""
    if hasattr(item, "candidates") and hasattr(item, "best"):
        item = next(iter(item.best()), None)
    return item.flat if isinstance(getattr(item, "flat", None), FlatTree) else item


def _is_nltk(item: object) -> bool:
    return isinstance(item, list) and hasattr(item, "label")  # without the cost of importing NLTK


def as_text(tree: Any) -> str:
    """Brackets for the scanner. NLTK's own writer recurses, and leaves brackets in words unescaped."""
    if isinstance(tree, str):
        return tree
    if not _is_nltk(tree):
        raise InputError(f"expected an nltk.Tree or a bracketed string but found {type(tree).__name__}")
    parts = []
    unfinished = [iter([tree])]
    while 0 < len(unfinished) <= MAX_DEPTH + 1:
        for node in unfinished[-1]:
            if _is_nltk(node):
                if node:
                    parts.append("(" + str(node.label()).translate(_ESCAPES))
                    unfinished.append(iter(node))
                    break
            elif isinstance(node, str):
                parts.append(node.translate(_ESCAPES))
            else:
                raise InputError(f"a leaf must be a string, not {type(node).__name__}")
        else:
            unfinished.pop()
            parts.append(")")
    if unfinished:
        raise InputError(f"the tree is more than {MAX_DEPTH} brackets deep")
    return " ".join(parts[:-1]) or "()"
