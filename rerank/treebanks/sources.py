"""The trees that users hand us: any mixture of paths, `nltk.Tree`s, bracketed strings and our own parses."""

import os
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from rerank.base.errors import InputError
from rerank.treebanks.reading import Entry, cleaned_trees, read_entries, read_treebank
from rerank.trees.brackets import BadTree, scan_each
from rerank.trees.flat import FlatTree
from rerank.trees.interop import as_items, as_text, unwrapped

_TREES_AT_ONCE = 1000


def is_path(item: object) -> bool:
    """A string is a path unless it is blank, or starts with a bracket and names no file."""
    if isinstance(item, str):
        return bool(item.strip()) and (not re.match(r"\s*\(", item) or os.path.exists(item))
    return isinstance(item, os.PathLike)


def load_trees(source: Any, encoding: str | None = None) -> list[FlatTree]:
    """The cleaned trees of a path, or of an iterable of paths and trees, less those that have no words."""
    trees: list[FlatTree] = []
    for are_paths, items in _runs(source):
        if are_paths:
            trees += (tree for _, path in items for tree in read_treebank(path, encoding))
        else:
            trees += filter(None, _given(items, "tree ", "the trees"))
    return trees


def load_entries(source: Any, name: str, encoding: str | None = None) -> Iterator[Entry]:
    """Like `load_trees`, but every tree keeps its place. Trees from no file are placed in `name`."""
    for are_paths, items in _runs(source):
        if are_paths:
            yield from (entry for _, path in items for entry in read_entries(path, encoding))
        else:
            trees = zip(items, _given(items, f"{name}:", name), strict=True)
            yield from (Entry(tree, name, number, number) for (number, _), tree in trees)


def _runs(source: Any) -> Iterator[tuple[bool, list[tuple[int, Any]]]]:
    """Neighbours that are all paths or all trees, numbered from 1."""
    for are_paths, items in groupby(enumerate(as_items(source), 1), lambda pair: is_path(pair[1])):
        yield are_paths, [(number, unwrapped(item)) for number, item in items]


def _given(items: list[tuple[int, Any]], place: str, name: str) -> list[FlatTree | None]:
    """None for None, a blank string or a tree with no words. Their notation is decided from them all."""
    texts, batches = {}, []
    for number, item in items:
        try:
            if item is not None and not isinstance(item, FlatTree) and (text := as_text(item)).strip():
                texts[number] = text
        except InputError as error:
            raise InputError(f"{place}{number}: {error}") from None
    numbers = list(texts)
    for first in range(0, len(numbers), _TREES_AT_ONCE):
        try:
            batches.append(scan_each([texts[number] for number in numbers[first : first + _TREES_AT_ONCE]]))
        except BadTree as fault:
            raise InputError(f"{place}{numbers[first + fault.index]}: {fault}") from None
    read = dict(zip(numbers, cleaned_trees(batches, name), strict=True))
    return [item if isinstance(item, FlatTree) else read.get(number) for number, item in items]
