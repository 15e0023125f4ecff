"""The finished steps of a long training run, kept so that the same run can go on after an interruption."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from rerank.base.errors import InputError
from rerank.base.files import CHECKPOINTS_SUFFIX, PathLike
from rerank.base.outputs import is_stream
from rerank.formats.model_file import read_model, write_model
from rerank.trees.brackets import write_tree
from rerank.trees.flat import FlatTree

State = dict[str, Any]


def fingerprint(settings: object, treebanks: Iterable[Sequence[FlatTree]]) -> str:
    digest = hashlib.sha256(repr((version("rerank"), settings)).encode())
    for trees in treebanks:
        digest.update("".join(map(write_tree, trees)).encode() + b"\n")
    return digest.hexdigest()[:20]


class Checkpoints:
    """Steps by name, in a folder. Without a folder nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        if folder:
            folder.mkdir(parents=True, exist_ok=True)

    def within(self, name: str) -> "Checkpoints":
        return Checkpoints(self.path(name))

    @contextmanager
    def or_temporary(self) -> Iterator["Checkpoints"]:
        """For what is too large to hold in memory."""
        if self._folder:
            yield self
        else:
            with TemporaryDirectory(prefix="rerank") as folder:
                yield Checkpoints(Path(folder))

    def path(self, step: str) -> Path | None:
        return self._folder and self._folder / step

    def get(self, step: str) -> State | None:
        if path := self.path(step):
            with suppress(InputError):  # not reached yet, or damaged: either way it is done again
                return read_model(path)
        return None

    def put(self, step: str, state: State) -> State:
        if path := self.path(step):
            write_model(path, state)
        return state

    def once(self, step: str, work: Callable[[], State]) -> State:
        return self.get(step) or self.put(step, work())


@contextmanager
def checkpoints_beside(output: PathLike | None, run: str) -> Iterator[Checkpoints]:
    """A private folder that no other living run uses, removed if this run succeeds.

    It is named by the run's fingerprint, so other data or settings never find it.
    """
    if output is None or is_stream(output):
        yield Checkpoints()
        return
    runs = Path(f"{output}{CHECKPOINTS_SUFFIX}")
    for folder in chain(sorted(runs.glob(f"{run}.*")), (runs / f"{run}.{twin}" for twin in count())):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        with suppress(Timeout):
            lock.acquire(timeout=0)
            break
    is_finished = False
    try:
        yield Checkpoints(folder)
        is_finished = True
    finally:
        lock.release()
        if is_finished or not set(os.listdir(folder)) - {"lock"}:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # another run's steps are still there
                runs.rmdir()
