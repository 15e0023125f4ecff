"""Reading the files that users name, gzip and standard input included."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from rerank.base.errors import InputError

PathLike = str | os.PathLike[str]
CHECKPOINTS_SUFFIX = ".checkpoints"


def display_name(path: PathLike) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


def is_gzipped(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def files_in(folder: PathLike, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """In order of name, with those of subfolders and without hidden ones.

    A subfolder that cannot be listed comes as if it were a file, so that reading it gives the reason.
    """
    if (real := os.path.realpath(folder)) in above:  # a link back up
        return
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if name.startswith(".") or name == "__MACOSX" or name.endswith(CHECKPOINTS_SUFFIX):
            continue
        if os.path.isdir(path) and os.access(path, os.R_OK):
            yield from files_in(path, above | {real})
        else:
            yield path


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """Read UTF-8 from a file, a `.gz` file or `-`, with universal newlines and no byte-order mark.

    Bytes that are not UTF-8 arrive as lone surrogates, so that the reader can name their line.
    """
    if path == "-" and sys.stdin is None:
        raise InputError("<stdin>: standard input is closed")
    try:
        with ExitStack() as stack:
            opener: Any = gzip.open if is_gzipped(path) else open
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(opener(path, "rb"))
            text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
            stack.callback(text.detach)  # standard input stays open
            yield text
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{display_name(path)}: damaged gzip file ({error})") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{error.filename or display_name(path)}: {error.strerror}") from None
