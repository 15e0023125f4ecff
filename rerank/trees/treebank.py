"""Treebank files and folders."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, files_in, open_text
from rerank.base.own_files import is_model
from rerank.trees.brackets import MAX_TREE_SIZE, NOT_UTF8
from rerank.trees.cleaning import clean
from rerank.trees.flat import FlatTree
from rerank.trees.scanner import UNCLOSED, excerpt, scan

MAX_FILE_SIZE = 1_000_000_000  # characters, after unpacking
_BLOCK_SIZE = 1 << 19

# What may stand between trees: space, comments, SGML, and the byte-order marks of joined files.
_FILLER = re.compile(rb"(?:\s+|(?:#|\*x\*).*|<[^<>\n]*>(?:[^<>\n]*</[^<>\n]*>)?|\xef\xbb\xbf|\xc2\xa0)*+")
_DOCUMENTATION = re.compile(
    r"(readme|licen[cs]e|copying|copyright|notice|changelog|citation)([-_.]\w+)??(\.txt|\.rst)?"
    r"|.*\.(md|pdf|html)|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
_TREEBANK_SUFFIXES = (".mrg", ".ptb", ".tree", ".trees", ".parse", ".gz")


class Entry(NamedTuple):
    """A tree and where it came from."""

    tree: FlatTree | None  # None if it has no words once cleaned
    source: str
    line: int
    last_line: int

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"


def read_treebank(path: PathLike) -> list[FlatTree]:
    """The cleaned trees of a file, a gzipped file or a folder, less those that have no words."""
    trees = [entry.tree for entry in read_entries(path) if entry.tree is not None]
    if not trees:
        raise InputError(f"{display_name(path)}: no trees found")
    return trees


def read_entries(path: PathLike) -> Iterator[Entry]:
    """Every tree of a treebank, with its place."""
    for file in treebank_files(path):
        yield from TreeFile(file)


def treebank_files(path: PathLike) -> Iterator[PathLike]:
    """In a folder, documentation and models are passed over, but no broken file is."""
    if path == "-" or not os.path.isdir(path):
        return iter([path])
    return (file for file in map(Path, files_in(path)) if not _is_documentation(file) and not is_model(file))


def _is_documentation(path: Path) -> bool:
    if path.suffix.lower() in _TREEBANK_SUFFIXES or not _DOCUMENTATION.fullmatch(path.name):
        return False
    with open_text(path) as stream:  # notice.txt may hold the trees of a notice
        return not re.match(r"\s*\([^\s()]*\s*\(", stream.read(1000))


class TreeFile:
    """The entries of one file, read a block at a time. Afterwards `lines` is the file's number of lines."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.name = display_name(path)
        self.lines = 0

    def __iter__(self) -> Iterator[Entry]:
        with open_text(self.path) as stream:
            yield from self.entries(stream)

    def entries(self, stream: TextIO) -> Iterator[Entry]:
        data, line, size, ends_line = b"", 1, 0, True  # `data` is unread, and starts on `line`
        while True:
            text = stream.read(_BLOCK_SIZE)
            size += len(text)
            if size > MAX_FILE_SIZE:
                raise InputError(f"{self.name}: more than {MAX_FILE_SIZE:,} characters; split the file")
            try:
                data += text.encode()
            except UnicodeEncodeError as error:
                line += data.count(b"\n") + text.count("\n", 0, error.start)
                raise InputError(f"{self.name}:{line}: {NOT_UTF8}") from None
            is_last = len(text) < _BLOCK_SIZE
            entries, used = self._read_block(data, line, is_last)
            yield from entries
            data, line = data[used:], entries[-1].last_line if entries else line
            ends_line = text.endswith("\n") if text else ends_line
            if is_last:
                self.lines = line + data.count(b"\n") - ends_line
                return

    def _read_block(self, data: bytes, line: int, is_last: bool) -> tuple[list[Entry], int]:
        """The complete trees in `data`, and the end of the last."""

        def fail(at: int, cause: str) -> InputError:
            number = line + data.count(b"\n", 0, at)
            return InputError(f"{self.name}:{number}: {cause}")

        found = scan(data)
        starts, ends = [*found.extents[:, 0].tolist(), found.stop], [0, *found.extents[:, 1].tolist()]
        overlong = len(data) - ends[-1] > MAX_TREE_SIZE
        if not is_last and not overlong and found.stop == len(data):
            starts.pop()  # the block may end inside a comment or a tag
        for end, start in zip(ends, starts, strict=False):
            if (
                data[end:start] != b"\n"
                and (filler := _FILLER.match(data, end, start))
                and filler.end() < start
            ):
                raise fail(filler.end(), f"expected a tree but found {excerpt(data[filler.end() :][:100])}")
        if found.fault and (is_last or found.fault != UNCLOSED):
            raise fail(found.fault_at, found.cause)
        if overlong:
            raise fail(found.stop, f"no tree is closed within {MAX_TREE_SIZE:,} bytes of here")
        newlines = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        lines = (line + np.searchsorted(newlines, found.extents)).tolist()
        trees = clean(found.batch).trees()
        return [Entry(tree, self.name, *span) for tree, span in zip(trees, lines, strict=True)], ends[-1]
