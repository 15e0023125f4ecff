"""Finds out whether an ONNX model names other files, without loading it and without the `onnx` package."""

from collections.abc import Iterator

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
_NUMBER, _BYTES = 0, 2  # wire types
_FIXED_SIZES = {1: 8, 5: 4}


def has_external_data(model: bytes) -> bool:
    """Raises ValueError if the bytes are not a protocol buffer."""
    unread = [("model", memoryview(model))]
    while unread:
        kind, message = unread.pop()
        for field, content in _fields(message):
            if kind == "tensor" and (field == _EXTERNAL_DATA or field == _DATA_LOCATION and content != 0):
                return True
            if field in _HOLDS[kind] and isinstance(content, memoryview):
                unread.append((_HOLDS[kind][field], content))
    return False


def _fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    at = 0
    while at < len(message):
        key, at = _number(message, at)
        field, wire_type = divmod(key, 8)
        if key >= 2**32 or wire_type not in (_NUMBER, _BYTES, *_FIXED_SIZES):
            raise ValueError("a graph has a field that ONNX does not")
        if wire_type in _FIXED_SIZES:
            at += _FIXED_SIZES[wire_type]
            continue
        number, at = _number(message, at)
        if wire_type == _NUMBER:
            yield field, number
        else:
            yield field, message[at : (at := at + number)]
    if at > len(message):
        raise ValueError("a graph is cut short")


def _number(message: memoryview, at: int) -> tuple[int, int]:
    """A varint, and the place after it."""
    number = 0
    for place, byte in enumerate(message[at : at + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, at + place + 1
    raise ValueError("a graph is cut short")
