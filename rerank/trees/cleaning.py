"""Cleaning: no indices, empty elements, markup or emptied phrases; function tags aside; TOP at the root."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rerank.base.kernels import kernel
from rerank.trees.flat import END, LABEL, PARENT, ROOT_LABEL, START, Functions, tag_mask
from rerank.trees.scanner import TreeBatch

ROOT_LABELS = frozenset({ROOT_LABEL, "ROOT", "S1", "VROOT"})
EMPTY_TAG = "-NONE-"
DROPPED_TAGS = frozenset({EMPTY_TAG, "CODE"})  # the second is markup
_BRACKET_TAGS = {f"-{side}{shape}B-": f"-{side}RB-" for side in "LR" for shape in "RSC"}
_MASC_TAGS = frozenset({"CODE", "SU", '"'})
_QUOTE_TAGS = {"“": "``", "``": "``", "”": "''", "''": "''"}
_AS_PHRASE, _AS_TAG, _IS_ROOT = range(3)


def clean(batch: TreeBatch) -> TreeBatch:
    """The same number of trees. One that loses all its words is left with no nodes."""
    if not _MASC_TAGS.isdisjoint(batch.names):
        batch = _with_penn_punctuation(batch)
    names, renaming = _renaming(batch.names)
    *arrays, sources = _clean(batch.nodes, batch.bounds, batch.word_ids, batch.word_bounds, renaming)
    functions = np.fromiter([*map(_functions_in, batch.names), ()], object)
    used = np.flatnonzero(np.bincount(sources[sources >= 0]))
    cleaned = TreeBatch(names, batch.vocabulary, *arrays)
    return replace(cleaned, functions=functions[sources]) if any(functions[used]) else cleaned


def _with_penn_punctuation(batch: TreeBatch) -> TreeBatch:
    """MASC tags real brackets as it does markup, and gives both of a pair of quotes the tag `"`.

    Its SU, a slash that ends a stretch of speech, is markup too. Elsewhere that is a real tag.
    """
    names, nodes = [*batch.names, "-LRB-", "-RRB-", "``", "''", "CODE"], batch.nodes.copy()
    rows = np.flatnonzero(tag_mask(nodes))
    suspect = np.array([name in _MASC_TAGS for name in batch.names])[nodes[rows, LABEL]]
    open_until = 0  # the end of the sentence in which a quotation is open
    for place in np.flatnonzero(suspect).tolist():
        word, tag = batch.vocabulary[batch.word_ids[place]], names[nodes[rows[place], LABEL]]
        if tag == "CODE":
            tag = _BRACKET_TAGS.get(word, tag)
        elif tag == "SU":
            tag = tag if any(map(str.isalnum, word)) else "CODE"
        else:
            end = batch.word_bounds[np.searchsorted(batch.word_bounds, place, "right")]
            tag = _QUOTE_TAGS.get(word, "''" if place < open_until or place + 1 == end else "``")
            open_until = end if tag == "``" else 0
        nodes[rows[place], LABEL] = names.index(tag)
    return replace(batch, names=tuple(names), nodes=nodes)


def base_label(label: str) -> str:
    """Without function tags, indices, or what follows a semicolon."""
    return label if label.startswith("-") else label[:1] + re.split("[-=;]", label[1:])[0]


@lru_cache(maxsize=4096)
def _clean_label(label: str) -> tuple[str, str]:
    """The label as a phrase and as a tag; empty if the node goes.

    Tags lose only their indices, since their hyphens may matter, as in Portuguese `v-fin`.
    """
    phrase, label = base_label(label), label[:1] + label[1:].partition(";")[0]
    indexed = re.fullmatch(r"([^-=]+(?:-[A-Z]+)*)([-=]\d+)+", label)
    return phrase, "" if label in DROPPED_TAGS else indexed[1] if indexed else label


@lru_cache(maxsize=4096)
def _functions_in(label: str) -> Functions:
    parts = () if label.startswith("-") else re.split("[-=]", label[1:].partition(";")[0])[1:]
    return tuple(dict.fromkeys(part for part in parts if part and not part.isdigit()))


def _renaming(labels: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    number = {"": -1, ROOT_LABEL: 0}
    rows: list[int] = []
    for phrase, tag in map(_clean_label, labels):
        rows.append(number.setdefault(phrase, len(number) - 1))
        rows.append(number.setdefault(tag, len(number) - 1))
        rows.append(phrase in ROOT_LABELS)
    return tuple(number)[1:], np.array(rows, np.int32).reshape(-1, 3)


@kernel
def _clean(
    nodes: np.ndarray, bounds: np.ndarray, word_ids: np.ndarray, word_bounds: np.ndarray, renaming: np.ndarray
) -> tuple:
    """renaming: int32 (labels, 3), a label's new number as a phrase and as a tag, or -1 to drop it.

    Returns the arrays of a `TreeBatch`, and each phrase's old label, or -1.
    """
    out = np.empty((len(nodes) + len(bounds), 4), np.int32)
    sources = np.full(len(out), -1, np.int32)
    out_ids = np.empty(len(word_ids), np.int32)
    out_bounds = np.zeros(len(bounds), np.int32)
    out_word_bounds = np.zeros(len(bounds), np.int32)
    position = np.empty(len(word_ids) + 1, np.int32)  # of each word in its cleaned sentence
    new_row = np.empty(len(nodes), np.int32)
    rows = words = 0
    for tree in range(len(bounds) - 1):
        first, last = bounds[tree], bounds[tree + 1]
        length = position[0] = 0
        for row in range(first, last):
            if row + 1 == last or nodes[row + 1, PARENT] != row - first:
                if renaming[nodes[row, LABEL], _AS_TAG] >= 0:
                    out_ids[words + length] = word_ids[word_bounds[tree] + nodes[row, START]]
                    length += 1
                position[nodes[row, END]] = length
        root = rows
        if length:
            out[rows, LABEL], out[rows, START], out[rows, END], out[rows, PARENT] = 0, 0, length, -1
            rows += 1
        for row in range(first, last):
            label, start, end = nodes[row, LABEL], position[nodes[row, START]], position[nodes[row, END]]
            is_tag = row + 1 == last or nodes[row + 1, PARENT] != row - first
            if start == end:
                continue
            parent = new_row[first + nodes[row, PARENT]] if row > first else 0
            wraps_all = rows == root + 1 and end == length and renaming[label, _IS_ROOT]
            if not is_tag and (wraps_all or renaming[label, _AS_PHRASE] < 0):
                new_row[row] = parent
                continue
            new_row[row], sources[rows] = rows - root, -1 if is_tag else label
            out[rows, LABEL] = renaming[label, _AS_TAG if is_tag else _AS_PHRASE]
            out[rows, START], out[rows, END], out[rows, PARENT] = start, end, parent
            rows += 1
        words += length
        out_bounds[tree + 1], out_word_bounds[tree + 1] = rows, words
    return out[:rows], out_bounds, out_ids[:words], out_word_bounds, sources[:rows]
