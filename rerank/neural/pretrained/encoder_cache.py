"""Builds an encoder from its blueprint on first use, and keeps it for later runs."""

import os
import sys
import warnings
import zlib
from contextlib import ExitStack
from pathlib import Path

from rerank.base.errors import InputError, require
from rerank.base.outputs import atomic_output
from rerank.neural.pretrained.blueprint import Blueprint
from rerank.neural.pretrained.public_weights import PublicWeights

CACHE_VARIABLE = "RERANK_CACHE"
BUILD_VERSION = 1  # raise it when `Blueprint.build` changes, so that what is cached is built again
_CHECKSUM_SIZE = 4


def cache_folder() -> Path:
    general = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get(CACHE_VARIABLE) or Path(general, "rerank"))


def built_encoder(blueprint: Blueprint, weights: PublicWeights) -> bytes:
    """Of several processes that start at once, one builds it and the others wait."""
    path = cache_folder() / f"{blueprint.fingerprint()}.{BUILD_VERSION}.encoder"
    if graph := _read(path):
        return graph
    require("transformer", "building this model's encoder", "huggingface_hub", "safetensors", "onnx")
    from filelock import FileLock

    if sys.stderr and sys.stderr.isatty():
        print(f"rerank: preparing the encoder {weights.name}; later runs start at once", file=sys.stderr)
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        except OSError:
            pass  # saving will fail too, and says so
        if graph := _read(path):
            return graph
        graph = blueprint.build(weights.open([source for source, _ in blueprint.sources.values()]))
        _save(path, graph)
    return graph


def _checksum(graph: bytes) -> bytes:
    return zlib.crc32(graph).to_bytes(_CHECKSUM_SIZE)


def _read(path: Path) -> bytes | None:
    """None if it is missing or damaged: either way it is built again."""
    try:
        with open(path, "rb", buffering=0) as stream:
            checksum, graph = stream.read(_CHECKSUM_SIZE), stream.read()
    except OSError:
        return None
    return graph if checksum == _checksum(graph) else None


def _save(path: Path, graph: bytes) -> None:
    try:
        with atomic_output(path, "wb") as stream:
            stream.writelines([_checksum(graph), graph])
    except (InputError, OSError):
        warnings.warn(
            f"{path.parent}: cannot write here, so each run builds the encoder again; "
            f"set {CACHE_VARIABLE} to another folder",
            stacklevel=1,
        )
