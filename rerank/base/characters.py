"""Characters that need care on the way in or out."""

import re

_PENN_ESCAPE = re.compile(r"(?<!\\)\\++(?=[/*])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f](?<!\r(?=\n))")
_PICTURES = {code: 0x2400 + code for code in range(0x20)} | {0x7F: 0x2421}


def printable(text: str) -> str:
    """For a terminal to show and not obey: control characters but tab and newline become pictures, as ␛."""
    return _CONTROL.sub(lambda match: chr(_PICTURES.get(ord(match[0]), 0xFFFD)), text)


def without_penn_escapes(word: str) -> str:
    """The Penn Treebank puts a backslash before each slash and asterisk."""
    return _PENN_ESCAPE.sub("", word)
