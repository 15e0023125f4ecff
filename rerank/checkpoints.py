"""The finished steps of a long training run, kept so that the same run can go on after an interruption."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rerank.base.errors import InputError
from rerank.base.files import PathLike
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
    """Steps live in a subfolder named by the run's fingerprint, so other data or settings never find them."""

    def __init__(self, folder: PathLike | None, run: str) -> None:
        self._folder = None if folder is None else Path(folder) / run
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)

    def within(self, name: str) -> "Checkpoints":
        return Checkpoints(self._folder, name)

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

    def discard(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
            with suppress(OSError):  # another run's steps are still there
                self._folder.parent.rmdir()
