"""Which files of a folder hold trees, and what a file holds if it is not brackets."""

import gzip
import os
import re
import zlib
from pathlib import Path

from rerank.base.files import PathLike, files_in, is_gzipped
from rerank.base.own_files import is_model

_OPENING = 1 << 16  # bytes
_DOCUMENTATION = re.compile(
    r"(readme|licen[cs]e|copying|copyright|notice|changelog|changes|citation|makefile)([-_.]\w+)??(\.txt|\.rst)?"
    r"|.*\.(md|rst|pdf|html?|tex|bib|py|pl|rb|sh|r|js|java|c|cpp|el|lisp|q|def|ipynb|json|jsonl|ya?ml|log)",
    re.IGNORECASE,
)
_TREEBANK_SUFFIXES = (".mrg", ".ptb", ".tree", ".trees", ".parse", ".psd", ".prd", ".penn", ".tbf", ".gld")
_STARTS_WITH_A_TREE = re.compile(rb"\W*?\([^\s()]*\s*(\(|[^\s()]+\)\s*(\(|$))")
_PART_OF_A_TREE = re.compile(rb"\([^\s()]*\s*\([^\s()]+\s[^()]+\)\s*[()]")
_OTHER_FORMATS = {
    "Alpino XML": rb"<alpino_ds\b",
    "TIGER XML": rb"<terminals\b|<nonterminals\b|<corpus\b[^>]*>\s*<head\b",
    "Negra export": rb"(?m)^#(BOS \d|FORMAT \d|BOT )",
    "CoNLL columns": rb"(?m)^1\t[^\t\n]+\t[^\t\n]+\t[^\t\n]+\t",
    "the Sinica Treebank's notation": rb"(?m)^#\S+ \w+\((\w+:){1,2}",
    "XML": rb"\A\W{0,4}<\?xml",
}


def other_format(data: bytes) -> str | None:
    return next((name for name, sign in _OTHER_FORMATS.items() if re.search(sign, data[:_OPENING])), None)


def every_file(path: PathLike) -> list[PathLike]:
    """The file itself, or all of a folder's but our own models."""
    if path == "-" or not os.path.isdir(path):
        return [path]
    return [file for file in map(Path, files_in(path)) if not is_model(file)]


def treebank_files(path: PathLike) -> list[PathLike]:
    """A folder's files that hold trees, or are named as those that do and so must be damaged.

    If there are none, its files in other treebanks' formats, so that reading them names the format.
    """
    if path == "-" or not os.path.isdir(path):
        return [path]
    openings = {Path(file): _opening(file) for file in every_file(path)}
    with_trees = {file for file, opening in openings.items() if _has_trees(file, opening)}
    suffixes = {*_TREEBANK_SUFFIXES, *map(_suffix, with_trees)} - {"", ".txt", ".xml"}
    chosen = [
        file
        for file in openings
        if file in with_trees or _suffix(file) in suffixes and not _is_documentation(file)
    ]
    return [*(chosen or (file for file, opening in openings.items() if other_format(opening or b"")))]


def _suffix(file: Path) -> str:
    return (file.with_suffix("") if is_gzipped(file) else file).suffix.lower()


def _is_documentation(file: Path) -> bool:
    return _suffix(file) not in _TREEBANK_SUFFIXES and bool(
        _DOCUMENTATION.fullmatch(file.name.removesuffix(".gz"))
    )


def _has_trees(file: Path, opening: bytes | None) -> bool:
    """A README may quote a tree, and notice.txt may hold the trees of a notice."""
    if (
        opening is None
        or opening.startswith((b"#!", b"PK\3\4", b"%PDF"))
        or _suffix(file) in (".tar", ".tgz")
    ):
        return opening is None
    is_brackets = _STARTS_WITH_A_TREE.match(opening)
    if _is_documentation(file):
        return bool(
            is_brackets and _suffix(file) in ("", ".txt") and re.match(rb"\W*?\([^\s()]*\s*\(", opening)
        )
    return bool(is_brackets or _PART_OF_A_TREE.search(opening))


def _opening(file: PathLike) -> bytes | None:
    """Without the zero bytes of UTF-16. None if it cannot be read, which reading it will then report."""
    try:
        with gzip.open(file) if is_gzipped(file) else open(file, "rb") as stream:
            return stream.read(_OPENING).replace(b"\0", b"")
    except (OSError, EOFError, zlib.error):
        return None
