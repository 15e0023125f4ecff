"""Scoring as the evalb program does it: trees paired by line, uncleaned, each with its own punctuation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple, TextIO

import numpy as np

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, open_text
from rerank.scoring.evalb_parameters import Parameters
from rerank.scoring.matching import Brackets, count_crossings, find_brackets, match_brackets
from rerank.trees.brackets import MAX_TREE_SIZE, BadTree, scan_each
from rerank.trees.flat import LABEL, PARENT, tag_mask
from rerank.trees.scanner import TreeBatch

VALID, ERROR, SKIPPED = range(3)

_LINES_AT_ONCE = 200
_QUOTES = ("'", '"', "/")
_TAGGED_WORD = re.compile(r"\([^\s()]+\s+[^\s()]+\)", re.ASCII)
_LONE_BRACKET = re.compile(r"\s*\([^\s()]*\s*\)\s*")  # such as (TOP), a failed parse


class Row(NamedTuple):
    length: int
    status: int
    errors: tuple[str, ...] = ()
    matched: int = 0
    gold: int = 0
    test: int = 0
    crossing: int = 0
    words: int = 0
    correct_tags: int = 0


class UnequalFiles(Exception):
    """Raised after the last pair of lines, in evalb's words."""


@dataclass
class _Line:
    words: list[str]
    tags: list[str]
    kept: list[bool]
    errors: tuple[str, ...]


def score_lines(gold: PathLike, test: PathLike, parameters: Parameters) -> Iterator[Row]:
    with open_text(gold) as gold_stream, open_text(test) as test_stream:
        done = 0
        while True:
            gold_texts, test_texts = _next_lines(gold_stream), _next_lines(test_stream)
            if not done and not gold_texts:
                raise InputError(f"{display_name(gold)}: no trees found")
            if size := min(len(gold_texts), len(test_texts)):
                gold_side = _read(gold_texts[:size], parameters, gold, done)
                yield from _score(*gold_side, *_read(test_texts[:size], parameters, test, done), parameters)
            if len(gold_texts) != len(test_texts):
                longer = "gold" if len(gold_texts) > size else "test"
                raise UnequalFiles(f"Number of lines unmatch (too many lines in {longer} file)")
            if not size:
                return
            done += size


def _next_lines(stream: TextIO) -> list[str]:
    return list(islice(iter(lambda: stream.readline(MAX_TREE_SIZE), ""), _LINES_AT_ONCE))


def _read(
    texts: list[str], parameters: Parameters, path: PathLike, done: int
) -> tuple[TreeBatch, list[_Line]]:
    """Each line goes inside one more bracket, since evalb takes any number of trees on a line."""
    wrapped, errors = zip(*map(_wrap, texts), strict=True)
    try:
        batch = scan_each(wrapped)
    except BadTree as fault:
        raise InputError(f"{display_name(path)}:{done + fault.index + 1}: {fault}") from None
    words = np.array(batch.vocabulary, object)[batch.word_ids].tolist()
    labels = batch.nodes[tag_mask(batch.nodes), LABEL]
    tags = np.array(batch.names, object)[labels].tolist()
    kept = np.array([name not in parameters.deleted for name in batch.names], bool)[labels].tolist()
    ends = batch.word_bounds.tolist()
    return batch, [
        _Line(words[start:end], tags[start:end], kept[start:end], faults)
        for start, end, faults in zip(ends, ends[1:], errors, strict=False)
    ]


def _wrap(text: str) -> tuple[str, tuple[str, ...]]:
    unclosed = text.count("(") - text.count(")")
    if unclosed and len(text) < MAX_TREE_SIZE:
        error = f"Bracketing is unbalanced (too many {'open' if unclosed > 0 else 'close'} bracket)"
        return f"(() {''.join(_TAGGED_WORD.findall(text))})", (error,)
    # The empty bracket keeps stray text from being read as the wrapper's label.
    return "()" if _LONE_BRACKET.fullmatch(text) else f"(() {text})", ()


def _score(
    gold_batch: TreeBatch, gold: list[_Line], test_batch: TreeBatch, test: list[_Line], parameters: Parameters
) -> Iterator[Row]:
    rows = [_compare_words(*pair, parameters) for pair in zip(gold, test, strict=True)]
    numbering: dict[str, int] = {}
    wanted = _brackets(gold_batch, gold, numbering, parameters)
    found = _brackets(test_batch, test, numbering, parameters)
    pairs = [
        [numbering[name] for name in pair] for pair in parameters.equal_labels if {*pair} <= numbering.keys()
    ]
    equal = np.array(pairs, np.int32).reshape(-1, 2)
    counts = match_brackets(wanted, found, np.arange(len(rows), dtype=np.int32), equal)[0].tolist()
    crossings = count_crossings(wanted, found).tolist()
    for row, (matched, in_gold, in_test), crossing in zip(rows, counts, crossings, strict=True):
        if row.status == VALID:
            row = row._replace(matched=matched, gold=in_gold, test=in_test, crossing=crossing)
        yield row


def _compare_words(gold: _Line, test: _Line, parameters: Parameters) -> Row:
    length = len(gold.tags) - sum(map(parameters.deleted_for_length.__contains__, gold.tags))
    if not any(test.kept):
        return Row(length, SKIPPED, gold.errors + test.errors)
    if gold.errors or test.errors:
        return Row(length, ERROR, gold.errors + test.errors)
    if sum(gold.kept) != sum(test.kept):
        _restore_quotes(gold, test, parameters.quote_tags)
    gold_words, test_words = (list(compress(line.words, line.kept)) for line in (gold, test))
    if len(gold_words) != len(test_words):
        return Row(length, ERROR, (f"Length unmatch ({len(gold_words)}|{len(test_words)})",))
    for word, other in zip(gold_words, test_words, strict=True):
        if word != other and (word, other) not in parameters.equal_words:
            return Row(length, ERROR, (f"Words unmatch ({word}|{other})",))
    tags = zip(compress(gold.tags, gold.kept), compress(test.tags, test.kept), strict=True)
    correct = sum([pair[0] == pair[1] or pair in parameters.equal_labels for pair in tags])
    return Row(length, VALID, words=len(gold_words), correct_tags=correct)


def _restore_quotes(gold: _Line, test: _Line, quote_tags: set[str]) -> None:
    """Keep a deleted quote where the other tree kept one."""
    lines = gold, test
    quotes = [
        {at for at, word in enumerate(line.words) if word in _QUOTES and line.tags[at] in quote_tags}
        for line in lines
    ]
    at = [0, 0]
    while at[0] < len(gold.words) or at[1] < len(test.words):
        passed: list[list[int]] = [[], []]  # the deleted quotes before each tree's next word
        for side, line in enumerate(lines):
            while at[side] < len(line.words) and not line.kept[at[side]]:
                passed[side] += {at[side]} & quotes[side]
                at[side] += 1
        for side, line in enumerate(lines):
            if passed[side] and at[1 - side] in quotes[1 - side] and at[side] not in quotes[side]:
                at[side] = passed[side][0]
                line.kept[at[side]] = True
        at = [at[0] + 1, at[1] + 1]


def _brackets(
    batch: TreeBatch, lines: list[_Line], numbering: dict[str, int], parameters: Parameters
) -> Brackets:
    deleted = parameters.deleted | {
        one for one, other in parameters.equal_labels if other in parameters.deleted
    }
    classes = [
        -1 if label in deleted else numbering.setdefault(label if parameters.labelled else "", len(numbering))
        for label in (re.split("[-=]", name)[0] for name in batch.names)
    ]
    nodes = batch.nodes.copy()
    nodes[nodes[:, PARENT] < 0, LABEL] = len(classes)  # the wrappers, which do not count
    kept = np.array([flag for line in lines for flag in line.kept], bool)
    return find_brackets(nodes, batch.bounds, np.array([*classes, -1], np.int32), kept, batch.word_bounds)
