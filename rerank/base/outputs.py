"""Writing the files that users name: all or nothing, and never over an input."""

import gzip
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, is_gzipped

_MOST_LINKS = 40


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise InputError now if `path` cannot be written, or is one of the inputs under any name."""
    if path == "-" and sys.stdout is None:
        raise InputError("<stdout>: standard output is closed")
    if written := _identity(path, 1):
        for source in inputs:
            if _identity(source, 0) == written:
                name = "<stdout>" if path == "-" else path
                raise InputError(f"{name}: cannot write here: it is also read, as {display_name(source)}")
    if path != "-" and _descriptor(path) is not None and not os.path.exists(path):
        raise InputError(f"{path}: cannot write here: it is not open")
    if not is_stream(path):
        _create_beside(path).unlink()


def _identity(path: PathLike, standard_descriptor: int) -> tuple[int, int] | None:
    """The same for every name of a regular file. None for the rest: a terminal is both read and written."""
    with suppress(OSError, ValueError):
        status = os.stat(standard_descriptor if path == "-" else path)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


@contextmanager
def atomic_output(path: PathLike, mode: str = "w") -> Iterator[IO[Any]]:
    """Write (`w` or `wb`) to a file that takes the place of `path` only once it is complete.

    `-` is standard output. Text is UTF-8, and is compressed if the name ends in `.gz`.
    """
    with ExitStack() as stack:
        stream: Any = stack.enter_context(_open_stream(path) if is_stream(path) else _replacement(path))
        if "b" not in mode:
            if is_gzipped(path):
                stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
            stream = io.TextIOWrapper(stream, encoding="utf-8", newline="\n")
            stack.callback(stream.detach)
        yield stream


def is_stream(path: PathLike) -> bool:
    """Devices, pipes and files that the shell has opened must be written to and not replaced."""
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return special or _descriptor(path) is not None


def _open_stream(path: PathLike) -> IO[bytes]:
    """Opening /dev/stdout by name would empty the file behind it, and lose its place there."""
    descriptor = _descriptor(path)
    return open(path, "wb") if descriptor is None else open(descriptor, "wb", closefd=False)


def _descriptor(path: PathLike) -> int | None:
    """The number of this process's open file that the path stands for."""
    if path == "-":
        return 1
    link = Path(path)
    for _ in range(_MOST_LINKS):
        if link.name.isdecimal() and os.path.realpath(link.parent) == os.path.realpath("/dev/fd"):
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


@contextmanager
def _replacement(path: PathLike) -> Iterator[IO[bytes]]:
    target, draft = os.path.realpath(path), _create_beside(path)
    try:
        with open(draft, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if os.path.exists(target):
            _copy_access(os.stat(target), draft)
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, os.fspath(draft)):  # a full disk names no file
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, draft: Path) -> None:
    for owner in (-1, old.st_uid):  # only root may give a file away
        with suppress(OSError, AttributeError):  # Windows has no chown
            os.chown(draft, owner, old.st_gid)
    draft.chmod(stat.S_IMODE(old.st_mode))


def _create_beside(path: PathLike) -> Path:
    """The draft of a file that exists is private until it is complete, since that file may be."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"{path}: cannot write here: it names a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path}: cannot write here: the file is read-only")
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot write here: {error.strerror}") from None
    return draft
