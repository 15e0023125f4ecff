"""Treebank files and folders, as cleaned trees."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TextIO

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, open_text
from rerank.treebanks.folders import every_file, treebank_files
from rerank.treebanks.layouts import has_word_nodes, rewrites_for
from rerank.treebanks.notation import Notation
from rerank.treebanks.scanning import Block, Text, blocks_of, refuse_other_format, sound_blocks
from rerank.trees.cleaning import clean
from rerank.trees.flat import FlatTree
from rerank.trees.scanner import TreeBatch

MAX_FILE_SIZE = 1_000_000_000  # characters, after unpacking
TREES_A_FAULT = 1000  # in training, one tree in so many may be left out for its brackets
_PIECE_SIZE = 1 << 22
_log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A tree and where it came from."""

    tree: FlatTree | None  # None if it has no words once cleaned
    source: str
    line: int
    last_line: int

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"


def read_treebank(path: PathLike, encoding: str | None = None) -> list[FlatTree]:
    """The trees of a file or a folder, less those that have no words and a rare broken one."""
    trees = [
        entry.tree for entry in entries_of(read_texts(path, encoding), display_name(path), True) if entry.tree
    ]
    if not trees:
        raise InputError(f"{display_name(path)}: no trees found")
    return trees


def read_entries(path: PathLike, encoding: str | None = None) -> list[Entry]:
    """Every tree of a treebank, with its place."""
    return entries_of(read_texts(path, encoding), display_name(path))


def read_texts(path: PathLike, encoding: str | None = None) -> list[Text]:
    files, texts = treebank_files(path), []
    if others := [os.path.basename(file) for file in sorted(set(every_file(path)) - set(files), key=str)]:
        named = ", ".join(others[:3]) + f" and {len(others) - 3:,} more" * (len(others) > 3)
        _log.info("%s: passed over what holds no trees: %s", display_name(path), named)
    for file in files:
        with open_text(file) as stream:
            texts.append(read_text(stream, display_name(file), encoding))
    return texts


def read_text(stream: TextIO, name: str, encoding: str | None = None) -> Text:
    """`encoding` is for a file that is not in UTF-8, as our own output always is."""
    pieces, size = [], 0
    while piece := stream.buffer.read(_PIECE_SIZE):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_FILE_SIZE:
            raise InputError(f"{name}: more than {MAX_FILE_SIZE:,} bytes; split the file")
    data = b"".join(pieces)
    if data and not data.strip(b"\0"):
        raise InputError(
            f"{name}: the file holds nothing but zero bytes, so it is damaged; replace or remove it"
        )
    is_utf8 = not encoding or _is_plainly_utf8(data)
    try:
        text = data.decode("utf-8" if is_utf8 or not encoding else encoding)
    except UnicodeDecodeError as error:
        refuse_other_format(Text(name, data))
        line = data.count(b"\n", 0, error.start) + 1
        wanted = "UTF-8" if is_utf8 else encoding
        raise InputError(f"{name}:{line}: not {wanted} text; name its encoding with --encoding") from None
    if 3 * text.count("\0", 0, 300) > min(len(text), 300):
        raise InputError(
            f"{name}:1: the text is full of zero bytes, as UTF-16 is; name its encoding with --encoding"
        )
    return Text(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").encode())


def _is_plainly_utf8(data: bytes) -> bool:
    """UTF-16 has zero bytes, and ISO 2022 has escapes."""
    return (
        b"\0" not in data and b"\x1b" not in data and len(data.decode(errors="ignore").encode()) == len(data)
    )


def entries_of(texts: list[Text], name: str, forgiving: bool = False) -> list[Entry]:
    recognised: list[str] = []
    blocks = None
    with suppress(InputError):
        if not has_word_nodes([text.data for text in texts]):
            blocks = [block for text in texts for block in blocks_of(text)]
    blocks = _rewritten_blocks(texts, recognised, forgiving) if blocks is None else blocks
    cleaned = cleaned_trees([block.batch for block in blocks], name, recognised)
    places = ((block.name, first, last) for block in blocks for first, last in block.lines)
    return [Entry(tree, *place) for tree, place in zip(cleaned, places, strict=True)]


def cleaned_trees(
    batches: Sequence[TreeBatch], name: str, recognised: Sequence[str] = ()
) -> list[FlatTree | None]:
    notation = Notation.of(batches)
    if notation.not_words:
        raise InputError(f"{name}: its leaves are not words, but {notation.not_words}; convert it first")
    if kinds := [*recognised, *notation.recognised]:
        _log.info("%s: recognised %s", name, ", ".join(kinds))
    return [tree for batch in batches for tree in clean(notation.apply(batch)).trees()]


def _rewritten_blocks(texts: list[Text], recognised: list[str], forgiving: bool) -> list[Block]:
    """For a treebank that is not in plain brackets, or is damaged."""
    contents = [text.data for text in texts]
    for kind, rewrite in rewrites_for(contents):
        if (rewritten := list(map(rewrite, contents))) != contents:
            contents[:] = rewritten
            recognised.append(kind)
    blocks: list[Block] = []
    broken: list[str] = []
    first_fault = None
    for text in (text._replace(data=data) for text, data in zip(texts, contents, strict=True)):
        try:
            blocks += blocks_of(text)
        except InputError as fault:
            if not forgiving:
                raise
            first_fault = first_fault or fault
            try:
                blocks += sound_blocks(text, broken)
            except InputError:
                raise fault from None
    if first_fault and len(broken) * TREES_A_FAULT > sum(len(block.lines) for block in blocks):
        raise InputError(
            f"{first_fault}" + f"; {len(broken):,} trees are unbalanced in all" * (len(broken) > 1)
        )
    if broken:
        _log.warning("left out the trees whose brackets do not balance, at %s", ", ".join(broken))
    return blocks
