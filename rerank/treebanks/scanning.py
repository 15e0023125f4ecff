"""One file's text to its trees as they are written, with the lines that they stand on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rerank.base.errors import InputError
from rerank.treebanks.folders import other_format
from rerank.trees.brackets import MAX_TREE_SIZE
from rerank.trees.scanner import UNCLOSED, TreeBatch, excerpt, scan

_BLOCK_SIZE = 1 << 19
# What may stand between trees: space, comments, SGML, and the byte-order marks of joined files.
_FILLER = re.compile(rb"(?:\s+|(?:#|\*x\*).*|<[^<>\n]*>(?:[^<>\n]*</[^<>\n]*>)?|\xef\xbb\xbf|\xc2\xa0)*+")


class Text(NamedTuple):
    name: str
    data: bytes  # UTF-8
    first_line: int = 1


class Block(NamedTuple):
    name: str
    batch: TreeBatch
    lines: list[list[int]]  # the first and last of each tree


def blocks_of(text: Text) -> list[Block]:
    try:
        blocks = list(_blocks(text))
    except InputError:
        refuse_other_format(text)
        raise
    if not any(block.lines for block in blocks):
        refuse_other_format(text)
    return blocks


def refuse_other_format(text: Text) -> None:
    if name := other_format(text.data):
        raise InputError(
            f"{text.name}: this is {name}, and rerank reads only bracketed trees; convert it first"
        ) from None


def sound_blocks(text: Text, broken: list[str]) -> list[Block]:
    """Of the trees whose brackets balance. The places of the others are added to `broken`."""
    opening = re.search(rb"^\([^\s()]*", text.data, re.MULTILINE)
    if not opening or not re.search(rb"\)\s*\n\s*\Z", text.data[-1000:]):  # it has been cut short
        return blocks_of(text)
    pattern = rb"^\((?=[\s(])" if opening[0] == b"(" else rb"^\("
    starts = [0, *(start.start() for start in re.finditer(pattern, text.data, re.MULTILINE)), len(text.data)]
    kept, line = [], 1  # a tree starts where a line starts as the first tree does
    for piece in (text.data[first:last] for first, last in zip(starts, starts[1:], strict=False)):
        if piece.startswith(b"(") and piece.count(b"(") != piece.count(b")"):
            broken.append(f"{text.name}:{line}")
            piece = b"\n" * piece.count(b"\n")
        kept.append(piece)
        line += piece.count(b"\n")
    return blocks_of(text._replace(data=b"".join(kept)))


def _blocks(text: Text) -> Iterator[Block]:
    start, line = 0, text.first_line  # of what is unread
    for end in range(_BLOCK_SIZE, len(text.data) + _BLOCK_SIZE + 1, _BLOCK_SIZE):
        block, used = _read_block(Text(text.name, text.data[start:end], line), end > len(text.data))
        yield block
        start, line = start + used, block.lines[-1][1] if block.lines else line


def _read_block(text: Text, is_last: bool) -> tuple[Block, int]:
    """The complete trees, and the end of the last."""
    name, data, line = text

    def fail(at: int, cause: str) -> InputError:
        number = line + data.count(b"\n", 0, at)
        return InputError(f"{name}:{number}: {cause}")

    found = scan(data)
    starts, ends = [*found.extents[:, 0].tolist(), found.stop], [0, *found.extents[:, 1].tolist()]
    overlong = len(data) - ends[-1] > MAX_TREE_SIZE
    if not is_last and not overlong and found.stop == len(data):
        starts.pop()  # the block may end inside a comment or a tag
    for end, start in zip(ends, starts, strict=False):
        if data[end:start] != b"\n" and (filler := _FILLER.match(data, end, start)) and filler.end() < start:
            raise fail(filler.end(), f"expected a tree but found {excerpt(data[filler.end() :][:100])}")
    if found.fault and (is_last or found.fault != UNCLOSED):
        raise fail(found.fault_at, found.cause)
    if overlong:
        raise fail(found.stop, f"no tree is closed within {MAX_TREE_SIZE:,} bytes of here")
    newlines = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return Block(name, found.batch, (line + np.searchsorted(newlines, found.extents)).tolist()), ends[-1]
