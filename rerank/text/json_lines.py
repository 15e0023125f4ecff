"""One line of JSON Lines as a document: its prose, and the object's other fields."""

import json
import math
import re
from typing import Any

from rerank.base.errors import InputError

LONGEST_OBJECT = 20_000_000  # characters
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_object(line: str, field: str) -> tuple[str, dict[str, Any]]:
    if len(line) > LONGEST_OBJECT:
        raise InputError(f"a line of more than {LONGEST_OBJECT:,} characters")
    if _SURROGATE.search(line):
        raise InputError("the line is not in the encoding that was expected; name the file's with --encoding")
    try:
        fields = json.loads(line.lstrip("\ufeff"), parse_constant=_number, parse_float=_number)
        if "\\ud" in line.lower():  # half of an emoji, as in a message that was cut short
            fields = json.loads(_SURROGATE.sub("\ufffd", json.dumps(fields, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        cause = (
            f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
        )
        raise InputError(f"not one whole JSON object: {cause}") from None
    if not isinstance(fields, dict):
        raise InputError(f"expected a JSON object but found {json.dumps(fields)[:30]}")
    if field not in fields:
        others = ", ".join(map(repr, list(fields)[:8])) or "no others"
        raise InputError(f"the object has no field {field!r} (it has {others}); choose one with --field")
    if not isinstance(prose := fields.pop(field), str):
        raise InputError(f"the field {field!r} is {json.dumps(prose)[:30]}, and not a string")
    return prose, fields


def _number(text: str) -> float | None:
    """NaN and infinity are not JSON, so they could not be written again."""
    return number if math.isfinite(number := float(text)) else None
