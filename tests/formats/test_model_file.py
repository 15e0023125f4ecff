import io
import json
import random
import time
import zipfile

import numpy as np
import pytest
from random_trees import damaged, is_refused

from rerank.base.errors import InputError
from rerank.formats.model_file import ALWAYS_ALLOWED_SIZE, read_model, write_model

ARRAYS = {
    "half": np.linspace(0, 1, 6, dtype=np.float16).reshape(2, 3).T,
    "hashes": np.array([2**64 - 1], np.uint64),
    "none": np.zeros((0, 4), np.int32),
    "scalar": np.array(True),
}
STATE = {
    "arrays": ARRAYS,
    "parts": [{"weights": np.arange(3)}],
    "card": {"name": "猫", "f1": np.float32(0.5)},
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my.model"


def write_zip(path, members, **manifest):
    manifest = {"format": "rerank-model", "version": 1, "state": {"a": {"$array": "0.npy"}}} | manifest
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in {"manifest.json": json.dumps(manifest), **members}.items():
            archive.writestr(name, data)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_a_state_comes_back_as_it_was(file):
    write_model(file, STATE)
    state = read_model(file)
    assert state["card"] == {"name": "猫", "f1": 0.5}
    assert state["parts"][0]["weights"].tolist() == [0, 1, 2]
    for name, array in state["arrays"].items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)
        assert array.flags.writeable and array.flags.c_contiguous and array.flags.aligned


def test_the_same_state_gives_the_same_bytes(file, monkeypatch):
    write_model(file, STATE)
    first = file.read_bytes()
    monkeypatch.setattr(time, "time", lambda: 1e9)
    write_model(file, read_model(file))
    assert file.read_bytes() == first


def test_objects_are_neither_written_nor_read(file):
    objects = np.array([print], object)
    with pytest.raises(ValueError):
        write_model(file, {"a": objects})
    assert not file.exists()
    write_zip(file, {"0.npy": npy(objects)})
    assert is_refused(read_model, file)


@pytest.mark.parametrize(
    "members, manifest, cause",
    [
        ({}, {"version": 3}, "format version 3.*upgrade"),
        ({}, {"format": "other"}, "not a rerank model"),
        ({}, {}, "damaged"),
        ({}, {"state": []}, "damaged"),
        ({"0.npy": npy(np.zeros(1)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }")}, {}, "damaged"),
        ({"0.npy": npy(np.zeros(1))}, {"state": {"a": [{"$array": "0.npy"}] * 2}}, "damaged"),
    ],
)
def test_other_zips_are_refused(file, members, manifest, cause):
    write_zip(file, members, **manifest)
    with pytest.raises(InputError, match=f"my.model: .*{cause}"):
        read_model(file)


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(file):
    write_zip(file, {"0.npy": bytes(ALWAYS_ALLOWED_SIZE)})
    with pytest.raises(InputError, match="too large"):
        read_model(file)


def test_missing_foreign_and_truncated_files_are_refused(file):
    assert is_refused(read_model, file)
    write_model(file, STATE)
    whole = file.read_bytes()
    for data in (b"(TOP (NN a))", *(whole[:size] for size in range(0, len(whole), 7))):
        file.write_bytes(data)
        assert is_refused(read_model, file)


def test_damaged_zips_headers_and_manifests_are_refused_or_read(file):
    rng = random.Random(0)
    write_model(file, STATE)
    whole = file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    refused = 0
    for _ in range(400):
        file.write_bytes(damaged(rng, whole))
        refused += is_refused(read_model, file)
        name = rng.choice(list(members))
        write_zip(file, members | {name: damaged(rng, members[name])})
        refused += is_refused(read_model, file)
    assert refused > 600
