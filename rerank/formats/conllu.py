"""Dependency treebanks in CoNLL-U."""

import re
from collections.abc import Iterator
from itertools import chain

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, open_text
from rerank.trees.brackets import NOT_UTF8
from rerank.trees.dependencies import GoldDependencies

COLUMNS = 10
LONGEST_LINE = 100_000  # characters
LONGEST_SENTENCE = 2000  # words
_NOT_A_WORD = re.compile(r"#|\d+[-.]\d+\t")  # a comment, a token of several words, or an empty node


def read_conllu(path: PathLike) -> list[GoldDependencies]:
    with open_text(path) as stream:
        lines = chain(iter(lambda: stream.readline(LONGEST_LINE), ""), [""])
        sentences = list(_sentences(enumerate(lines, 1), display_name(path)))
    if not sentences:
        raise InputError(f"{display_name(path)}: no sentences found")
    if all(word == "_" for sentence in sentences for word in sentence.words):
        raise InputError(
            f"{display_name(path)}: every word is _, as in a treebank that is published without its text"
        )
    return sentences


def _sentences(lines: Iterator[tuple[int, str]], name: str) -> Iterator[GoldDependencies]:
    rows: list[list[str]] = []
    first = 0
    for number, line in lines:
        if re.search("[\udc80-\udcff\0]", line):
            raise InputError(f"{name}:{number}: {NOT_UTF8}")
        if not (line := line.removeprefix("\ufeff").strip()):
            if rows:
                yield _sentence(rows, f"{name}:{first}")
            rows = []
        elif not _NOT_A_WORD.match(line):
            first, row = first if rows else number, line.split("\t")
            if len(row) != COLUMNS:
                raise InputError(
                    f"{name}:{number}: expected the ten columns of CoNLL-U, but tabs part {len(row)}"
                )
            if row[0] != str(len(rows) + 1):
                raise InputError(f"{name}:{number}: expected word {len(rows) + 1} but found {row[0][:20]!r}")
            if not re.fullmatch(r"[0-9]{1,9}", row[6]):
                raise InputError(f"{name}:{number}: expected the number of a head but found {row[6][:20]!r}")
            if len(rows) == LONGEST_SENTENCE:
                raise InputError(f"{name}:{first}: a sentence of more than {LONGEST_SENTENCE:,} words")
            rows.append(row)


def _sentence(rows: list[list[str]], place: str) -> GoldDependencies:
    _, words, _, universal_tags, tags, _, heads, relations, *_ = map(list, zip(*rows, strict=True))
    sentence = GoldDependencies(words, universal_tags, tags, [int(head) - 1 for head in heads], relations)
    if max(sentence.governors) >= len(rows) or max(sentence.depths) > len(rows):
        raise InputError(f"{place}: this sentence's heads do not form a tree")
    return sentence
