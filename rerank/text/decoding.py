"""Files as pieces of text and batches of lines, each handed on as soon as it has arrived."""

import codecs
from collections.abc import Iterable, Iterator

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, open_text

_BLOCK = 1 << 16


def read_pieces(path: PathLike, encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """The text without its byte-order mark, and with newlines as they are."""
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    line, at_start = 1, True
    with open_text(path) as text:
        # The unbuffered stream returns what a pipe holds now, and has no lock for a thread to hold at exit.
        stream = getattr(text.buffer, "raw", text.buffer)
        while True:
            block = stream.read(_BLOCK)
            try:
                piece = decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                before = error.object[: error.start].decode(encoding, "replace")
                if at_start:
                    _check_opening(path, before)
                line += before.count("\n")
                cause = f"byte 0x{error.object[error.start]:02X} is not {encoding}"
                raise _wrong_encoding(path, line, cause) from None
            except UnicodeError as error:
                raise _wrong_encoding(path, line, str(error)) from None
            if at_start and piece:
                piece, at_start = piece.removeprefix("\ufeff"), False
                _check_opening(path, piece)
            line += piece.count("\n")
            yield piece
            if not block:
                return


def _check_opening(path: PathLike, text: str) -> None:
    if 3 * text.count("\0") > len(text) > 8:
        raise _wrong_encoding(path, 1, "the text is full of zero bytes, as UTF-16 is")


def _wrong_encoding(path: PathLike, line: int, cause: str) -> InputError:
    return InputError(
        f"{display_name(path)}:{line}: {cause}; name the file's encoding with --encoding "
        "(such as cp1252, utf-16 or utf-16-le)"
    )


def line_batches(pieces: Iterable[str], longest: int) -> Iterator[list[str]]:
    """The lines that each piece completes, without the LF but with any CR before it.

    Of a line of more than `longest` characters, only enough is kept to show that.
    A lone CR ends a line only in a text with no LF at all, or none in its first `longest` characters, so that
    line numbers agree with other tools'.
    """
    held: list[str] = []
    size, separator = 0, None
    for piece in pieces:
        if separator is None and "\n" not in piece and size > longest:
            piece, held, size = "".join([*held, piece]), [], 0
            separator = "\r" if "\r" in piece[:-1] else "\n"
        *lines, rest = piece.split(separator or "\n")
        if lines:
            lines[0] = "".join(held) + lines[0]
            held, size, separator = [], 0, separator or "\n"
            yield lines
        if size <= longest:
            held.append(rest)
            size += len(rest)
    if last := "".join(held):
        yield [last] if separator else last.removesuffix("\r").split("\r")
