"""Opening the files that users name: gzip and standard input on the way in, all or nothing on the way out."""

import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from rerank.base.errors import InputError

PathLike = str | os.PathLike[str]


def display_name(path: PathLike) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """Read UTF-8 from a file, a `.gz` file or `-`, with universal newlines and no byte-order mark.

    Bytes that are not UTF-8 arrive as lone surrogates, so that the reader can name their line.
    """
    if path == "-" and sys.stdin is None:
        raise InputError("<stdin>: standard input is closed")
    try:
        with ExitStack() as stack:
            opener: Any = gzip.open if os.fspath(path).lower().endswith(".gz") else open
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(opener(path, "rb"))
            text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
            stack.callback(text.detach)  # standard input stays open
            yield text
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{display_name(path)}: damaged gzip file ({error})") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{error.filename or display_name(path)}: {error.strerror}") from None


def check_writable(path: PathLike) -> None:
    """Raise InputError now if `atomic_output(path)` could not be opened later."""
    if not is_stream(path):
        _create_beside(path).unlink()


@contextmanager
def atomic_output(path: PathLike, mode: str = "w") -> Iterator[IO[Any]]:
    """Write (`w` or `wb`) to a file that takes the place of `path` only once it is complete."""
    options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": "\n"}
    if is_stream(path):
        with open(path, mode, **options) as stream:
            yield stream
        return
    target, draft = os.path.realpath(path), _create_beside(path)
    try:
        with open(draft, mode, **options) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if os.path.exists(target):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, os.fspath(draft)):  # a full disk names no file
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: PathLike) -> bool:
    """Devices and pipes, such as /dev/null, must be written to and not replaced."""
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return special or os.fspath(path).startswith(("/dev/std", "/dev/fd/"))


def _create_beside(path: PathLike) -> Path:
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"{path}: cannot write here: it names a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path}: cannot write here: the file is read-only")
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot write here: {error.strerror}") from None
    return draft
