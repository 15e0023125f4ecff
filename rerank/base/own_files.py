"""Telling a model from the user's other files."""

import os
import zipfile
import zlib

from rerank.base.files import PathLike

MODEL_FORMAT = "rerank-model"
MANIFEST = "manifest.json"


def is_model(path: PathLike) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive, archive.open(MANIFEST) as manifest:
            return f'"{MODEL_FORMAT}"'.encode() in manifest.read(100)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, OSError, RuntimeError):
        return False
