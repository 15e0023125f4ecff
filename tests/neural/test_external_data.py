"""A model file cannot make ONNX Runtime read other files."""

import zlib
from pathlib import Path

import numpy as np
import pytest

import rerank
from rerank.formats.model_file import read_model, write_model
from rerank.neural.external_data import has_external_data

onnx = pytest.importorskip("onnx")


def tensor(is_external):
    made = onnx.numpy_helper.from_array(np.zeros(1, np.float32), "secret")
    if is_external:
        onnx.external_data_helper.set_external_data(made, "secret")
        made.ClearField("raw_data")
    return made


def routes(kind, above=()):
    """Every chain of fields that leads from this kind of message to a tensor, by ONNX's own schema."""
    if kind is onnx.TensorProto.DESCRIPTOR:
        yield ()
    elif above.count(kind) < 2:
        for field in kind.fields:
            if field.message_type:
                yield from ((field.name, *rest) for rest in routes(field.message_type, (*above, kind)))


@pytest.mark.parametrize("is_external", [False, True])
def test_a_tensor_is_found_wherever_the_schema_allows_one(is_external):
    every_route = list(routes(onnx.ModelProto.DESCRIPTOR))
    assert len(every_route) > 20
    for route in every_route:
        part = model = onnx.ModelProto()
        for name in route:
            part = getattr(part, name)
            part = part.add() if hasattr(part, "add") else part
        part.CopyFrom(tensor(is_external))
        assert has_external_data(model.SerializeToString()) == is_external, route


def test_such_a_model_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("secret").write_bytes(bytes(4))
    state = read_model(Path(__file__).parents[1] / "released/1/tree-model.model")
    head = state["proposer"]["tree_model"]["step"]
    graph = onnx.load_from_string(head["model"].tobytes())
    graph.graph.initializer.append(tensor(True))
    data = graph.SerializeToString()
    head |= {"model": np.frombuffer(data, np.uint8), "checksum": zlib.crc32(data)}
    write_model("model", state)
    with pytest.raises(rerank.InputError, match="takes weights from other files"):
        rerank.load("model")


@pytest.mark.parametrize("data", [b"\x3a\x05ab", b"\x80", b"\x3b", b"\xba\x80\x80\x80\x10\x00"])
def test_what_cannot_be_read_to_its_end_is_refused(data):
    with pytest.raises(ValueError, match="graph"):
        has_external_data(data)
