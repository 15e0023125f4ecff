"""Reads the wire format of ONNX files, so that parsing needs no `onnx` package."""

from collections.abc import Iterator

_NUMBER, _BYTES = 0, 2  # wire types
_FIXED_SIZES = {1: 8, 5: 4}


def fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    """Each field's number and content. Raises ValueError if the bytes are not a protocol buffer."""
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
