"""Where a loaded model came from, so that another process can be told that and not sent the model."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.formats.model_names import SHIPPED_PREFIX, model_path, shipped_name


@dataclass(frozen=True)
class ModelSource:
    name: str  # means the same in any folder, and for a shipped model on any machine
    version: tuple[int, ...] | None  # of the file, as the system tells it

    @classmethod
    def of(cls, model: PathLike) -> "ModelSource":
        path, shipped = model_path(model), shipped_name(model)
        name = SHIPPED_PREFIX + shipped if shipped else os.path.realpath(path)
        return cls(name, _version(name))

    @property
    def is_unchanged(self) -> bool:
        return self.version is not None and _version(self.name) == self.version

    @cached_property
    def digest(self) -> str:
        with open(model_path(self.name), "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()


def _version(name: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(model_path(name))
    except (OSError, InputError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
