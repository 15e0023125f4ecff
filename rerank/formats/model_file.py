"""The model file: a zip of `.npy` arrays and a JSON manifest. Nothing in it is pickled or executed.

The manifest is {"format": "rerank-model", "version": 2, "state": ...}. In the state, each array is replaced
by {"$array": name of its member}.
"""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.base.outputs import atomic_output, check_output, is_stream
from rerank.base.own_files import MANIFEST, MODEL_FORMAT, is_model
from rerank.formats.migration import from_version_1

VERSION = 2
MAX_UNPACKED_SIZE = 1_000_000_000  # bytes
MAX_MANIFEST_SIZE = 20_000_000
MAX_EXPANSION = 50  # weights hardly shrink, so a small file that unpacks to a huge one is no model
ALWAYS_ALLOWED_SIZE = 100_000_000

_ARRAY = "$array"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # from the zip
    *(ValueError, TypeError, OverflowError, SyntaxError, TokenError),  # from JSON and array headers
    *(LookupError, AttributeError),  # from a state that lacks a part
)


def check_model_output(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise InputError now unless a model can be written there at no loss but that of an older model."""
    check_output(path, inputs)
    if path == "-" and os.isatty(1):
        raise InputError("a model cannot be written to a terminal: name a file")
    if not is_stream(path) and os.path.exists(path) and os.path.getsize(path) and not is_model(path):
        raise InputError(f"{path}: cannot write here: this file is not a model, and would be lost")


def write_model(path: PathLike, state: dict[str, Any]) -> None:
    packed = pack_model(state, path)
    with atomic_output(path, "wb") as stream:
        stream.write(packed)


def pack_model(state: dict[str, Any], path: PathLike) -> bytes:
    """`state` is JSON with arrays among its leaves. The same state always gives the same bytes."""
    members: dict[str, bytes] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a model cannot hold a {type(value).__name__}")
        name, buffer = f"{len(members)}.npy", io.BytesIO()
        np.lib.format.write_array(buffer, np.asarray(value, order="C"), version=(1, 0), allow_pickle=False)
        members[name] = buffer.getvalue()
        return {_ARRAY: name}

    manifest = json.dumps(
        {"format": MODEL_FORMAT, "version": VERSION, "state": state}, default=set_aside
    ).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in {MANIFEST: manifest, **members}.items():
            member = zipfile.ZipInfo(name)  # dated 1980, not today
            member.create_system, member.external_attr = 3, 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
        _check_size(archive, packed.tell(), path)
    return packed.getvalue()


def read_model(path: PathLike) -> dict[str, Any]:
    """The state that was written. Whether it is a sound model is for each part's `from_state` to check."""
    try:
        stream = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with stream:
        return unpack_model(stream, path)


def unpack_model(stream: IO[bytes], path: PathLike) -> dict[str, Any]:
    if stream.read(2) != b"PK":
        raise InputError(f"{path}: not a rerank model")
    try:
        with zipfile.ZipFile(stream) as archive:
            if MANIFEST not in archive.namelist():
                raise InputError(f"{path}: not a rerank model")
            _check_size(archive, stream.seek(0, os.SEEK_END), path)
            return _read_state(archive, path)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{path}: the model file is truncated or damaged") from None


def _check_size(archive: zipfile.ZipFile, packed_size: int, path: PathLike) -> None:
    limit = min(MAX_UNPACKED_SIZE, max(ALWAYS_ALLOWED_SIZE, MAX_EXPANSION * packed_size))
    size = sum(member.file_size for member in archive.infolist())
    if size > limit:
        raise InputError(f"{path}: too large for a model: it unpacks to {size:,} bytes, more than {limit:,}")
    if archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_SIZE:
        raise InputError(f"{path}: too large for a model: its manifest is over {MAX_MANIFEST_SIZE:,} bytes")


def _read_state(archive: zipfile.ZipFile, path: PathLike) -> dict[str, Any]:
    unread = {member.filename: member for member in archive.infolist()}

    def unpack(name: str) -> bytes:
        member = unread.pop(name)  # once each, or the sum of their sizes would bound nothing
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("only deflate can be unpacked within a bound")
        with archive.open(member) as packed:
            return packed.read(member.file_size + 1)

    def with_arrays(value: Any) -> Any:
        if isinstance(value, list):
            return [with_arrays(item) if isinstance(item, dict | list) else item for item in value]
        if not isinstance(value, dict):
            return value
        if value.keys() == {_ARRAY}:
            return _array(unpack(value[_ARRAY]))
        return {key: with_arrays(item) for key, item in value.items()}

    manifest = json.loads(unpack(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != MODEL_FORMAT:
        raise InputError(f"{path}: not a rerank model")
    if manifest["version"] > VERSION:
        raise InputError(
            f"{path}: the model has format version {manifest['version']}, but this rerank reads "
            f"version {VERSION}; upgrade rerank"
        )
    state = with_arrays(manifest["state"])
    if not isinstance(state, dict):
        raise TypeError("the state is not a mapping")
    return from_version_1(state) if manifest["version"] == 1 else state


def _array(data: bytes) -> np.ndarray:
    """Unlike `np.load`, this allocates no more than the member holds, whatever shape its header claims."""
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    values = np.frombuffer(data, dtype, offset=stream.tell())  # refuses object arrays
    if fortran_order or len(values) != math.prod(shape):
        raise ValueError("the array does not match its header")
    return values.reshape(shape).astype(dtype.newbyteorder("="))  # a copy that kernels may write to
