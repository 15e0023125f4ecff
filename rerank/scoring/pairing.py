"""Lining gold trees up with parses or with n-best lists, and naming the first sentence that does not fit."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from rerank.base.errors import InputError
from rerank.base.files import display_name
from rerank.treebanks.reading import Entry, entries_of, read_texts
from rerank.treebanks.schemes import scoring_scheme
from rerank.treebanks.sources import is_path, load_entries
from rerank.trees.flat import FlatTree, NBest
from rerank.trees.interop import optional_tree
from rerank.trees.scheme import PENN
from rerank.trees.words import difference


def read_gold(gold: Any, encoding: str | None = None) -> list[Entry]:
    """Each tree knows which of its tags are punctuation."""
    entries = list(load_entries(gold, "gold", encoding))
    if not (trees := [entry.tree for entry in entries if entry.tree]):
        raise InputError(f"{display_name(gold) if is_path(gold) else 'gold'}: no trees found")
    if (scheme := scoring_scheme(trees)) is PENN:
        return entries
    return [entry._replace(tree=entry.tree and replace(entry.tree, scheme=scheme)) for entry in entries]


def pair_trees(
    gold: list[Entry], test: Any, encoding: str | None = None
) -> tuple[list[FlatTree], list[FlatTree | None]]:
    """Gold trees and their parses; None is a missing parse.

    A gold tree with no words, such as one of markup alone, is not a sentence. `test` may or may not have
    something in its place.
    """
    sentences = [entry for entry in gold if entry.tree is not None]
    if is_path(test) and (test == "-" or not os.path.isdir(test)):
        (text,) = read_texts(test, encoding)
        parses, lines = entries_of([text], text.name), text.data.count(b"\n") + (text.data[-1:] not in b"\n")
        if len(parses) not in (len(gold), len(sentences)) and lines in (len(gold), len(sentences)):
            parses = _with_blank_lines(parses, text.name, lines)
    else:
        parses = list(load_entries(test, "test", encoding))
    wanted = gold if len(parses) == len(gold) else sentences
    pairs = list(zip(wanted, parses, strict=False))
    counts = f"{len(parses)} trees for {len(sentences)} gold trees" if len(parses) != len(wanted) else ""
    for number, (entry, parse) in enumerate(pairs, 1):
        if parse.tree is not None:
            _check_words(parse.tree.words, entry, parse.place, number, counts and f" ({counts})")
    if len(parses) > len(wanted):
        raise InputError(f"{parses[len(wanted)].place}: {counts}: this one has no gold tree")
    if len(parses) < len(wanted):
        name = display_name(test) if is_path(test) else "test"
        end = parses[-1].place if parses else f"{name}:1"
        raise InputError(f"{end}: {counts}: there is no parse for {wanted[len(parses)].place}")
    golds = [entry.tree for entry in sentences if entry.tree is not None]
    return golds, [parse.tree for entry, parse in pairs if entry.tree is not None]


def pair_lists(
    gold: Any, lists: Iterable[Any], encoding: str | None = None
) -> Iterator[tuple[FlatTree, NBest | None]]:
    """Each gold tree with its list, lazily; None where the parser failed.

    A list is a record of `read_lists`, a parser's result, an NBest, or a sequence of trees or parses.
    """
    sentences: list[Any] = [entry for entry in read_gold(gold, encoding) if entry.tree is not None]
    last = ""
    for number, (entry, item) in enumerate(zip_longest(sentences, _placed(lists)), 1):
        if item is None:
            counts = f"{number - 1} lists for {len(sentences)} gold trees"
            raise InputError(f"{entry.place}: sentence {number} has no list: {counts}{last}")
        place, words, nbest = item
        last = f", the last at {place}"
        if entry is None and nbest is None:  # blank lines at the end of the file
            continue
        if entry is None:
            raise InputError(f"{place}: sentence {number} has no gold tree: there are only {len(sentences)}")
        if nbest is not None:
            _check_words(words, entry, place, number)
        yield entry.tree, nbest


def _check_words(words: Sequence[str], gold: Entry, place: str, number: int, note: str = "") -> None:
    if cause := difference(words, gold.tree.words if gold.tree else []):
        raise InputError(f"{place}: sentence {number} does not match {gold.place}: {cause}{note}")


def _with_blank_lines(parses: list[Entry], name: str, lines: int) -> list[Entry]:
    """One entry for each line, if the file has at most one tree a line."""
    by_line = {parse.line: parse for parse in parses if parse.line == parse.last_line}
    if len(by_line) < len(parses):
        return parses
    return [by_line.get(line) or Entry(None, name, line, line) for line in range(1, lines + 1)]


def _placed(lists: Iterable[Any]) -> Iterator[tuple[str, Sequence[str], NBest | None]]:
    for number, item in enumerate(lists, 1):
        place = getattr(item, "place", f"lists:{number}")
        if hasattr(item, "candidates"):  # a result, whose candidates are in the model's own spelling
            yield place, item.tokens, item.candidates
        else:
            nbest = _as_nbest(getattr(item, "nbest", item), place)
            yield place, nbest.words if nbest else [], nbest


def _as_nbest(item: Any, place: str) -> NBest | None:
    if item is None or isinstance(item, NBest):
        return item or None
    if isinstance(item, str | FlatTree) or hasattr(item, "label"):
        raise InputError(f"{place}: expected a list of trees but found a single tree")
    candidates = (optional_tree(tree, place) for tree in item)
    trees = [tree for tree in candidates if tree is not None]
    for rank, tree in enumerate(trees, 1):
        if cause := difference(tree.words, trees[0].words):
            raise InputError(f"{place}: candidate {rank}: not over the same words as candidate 1: {cause}")
    return NBest.of(trees) if trees else None
