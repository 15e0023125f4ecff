"""Single trees, and lists of them, to and from bracketed text."""

from collections.abc import Sequence

import numpy as np

from rerank.base.errors import InputError
from rerank.trees.cleaning import clean
from rerank.trees.flat import FlatTree
from rerank.trees.scanner import TreeBatch, excerpt, scan

MAX_TREE_SIZE = 4_000_000  # characters
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"


class BadTree(InputError):
    """A fault in one of several texts. The caller knows where that text came from."""

    def __init__(self, cause: str, index: int = 0) -> None:
        super().__init__(cause)
        self.index = index


def scan_each(texts: Sequence[str]) -> TreeBatch:
    """Read texts that hold exactly one tree each, without cleaning them."""
    encoded = []
    for index, text in enumerate(texts):
        if len(text) > MAX_TREE_SIZE:
            raise BadTree(f"a tree of more than {MAX_TREE_SIZE:,} characters", index)
        try:
            encoded.append(text.strip().encode())
        except UnicodeEncodeError:
            raise BadTree(NOT_UTF8, index) from None
    found = scan(b"\n".join(encoded))
    sizes = np.array([len(data) for data in encoded])
    starts, ends = found.extents.T
    if (
        not found.fault
        and np.array_equal(ends - starts, sizes)
        and np.array_equal(ends + 1, np.cumsum(sizes + 1))
    ):
        return found.batch
    for index, data in enumerate(encoded):
        found = scan(data)
        if not data.startswith(b"("):
            raise BadTree(f"expected a tree but found {excerpt(data)}", index)
        if found.fault:
            raise BadTree(found.cause, index)
        if (end := found.extents[0, 1]) < len(data):
            raise BadTree(f"expected one tree but found {excerpt(data[end:].lstrip())} after it", index)
    raise AssertionError("trees that are sound one by one are sound together")


def read_tree(text: str) -> FlatTree:
    """The one tree in `text`, cleaned."""
    (tree,) = clean(scan_each([text])).trees()
    if tree is None:
        raise BadTree("the tree has no words")
    return tree


def write_tree(tree: FlatTree) -> str:
    """One line of brackets. The words must be escaped already."""
    words = tree.words
    if "\\" in "".join(words):  # NLTK reads \) as an escaped bracket
        words = [word + " " if word.endswith("\\") else word for word in words]
    names = tree.names
    parts = []
    depths: list[int] = []
    depth = word = 0
    for label, start, _, parent in tree.nodes.tolist():
        above = depths[parent] if depths else 0
        if start > word:  # the node before was a tag
            parts.append(words[word] + ")" * (depth - above))
            word = start
        parts.append("(" + names[label])
        depth = above + 1
        depths.append(depth)
    parts.append(words[word] + ")" * depth)
    return " ".join(parts)
