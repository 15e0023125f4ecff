"""Finds out whether an ONNX model names other files, without loading it and without the `onnx` package."""

from rerank.base.protocol_buffers import fields

# For each kind of message in onnx.proto, the fields that can lead to a tensor.
_HOLDS = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
_EXTERNAL_DATA, _DATA_LOCATION = 13, 14  # fields of a tensor


def has_external_data(model: bytes) -> bool:
    """Raises ValueError if the bytes are not a protocol buffer."""
    unread = [("model", memoryview(model))]
    while unread:
        kind, message = unread.pop()
        for field, content in fields(message):
            if kind == "tensor" and (field == _EXTERNAL_DATA or field == _DATA_LOCATION and content != 0):
                return True
            if field in _HOLDS[kind] and isinstance(content, memoryview):
                unread.append((_HOLDS[kind][field], content))
    return False
