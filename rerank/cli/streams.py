"""The input and output of the commands that parse."""

import argparse
import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO, TYPE_CHECKING

from rerank.base.errors import InputError
from rerank.base.files import display_name
from rerank.base.outputs import atomic_output, check_output
from rerank.cli.messages import say
from rerank.formats.model_names import model_path

if TYPE_CHECKING:
    from rerank.parser import Parser
    from rerank.result import Result
    from rerank.text.sentence import Sentence


def check_files(paths: list[str], model: str, output: str = "-") -> None:
    """Find a mistyped name, or an output that is also an input, before any work is done."""
    for path in paths:
        if path != "-" and (os.path.isdir(path) or not os.path.exists(path)):
            raise InputError(f"{path}: {os.strerror(errno.EISDIR if os.path.isdir(path) else errno.ENOENT)}")
    check_output(output, [*(paths or ["-"]), model_path(model)])


class TextInput:
    """Small batches of sentences, none of which waits for input that has not arrived."""

    def __init__(self, args: argparse.Namespace, parser: "Parser") -> None:
        from rerank.text.readers import SentenceReader

        self._paths, self._kind = args.files or ["-"], args.input
        self._for_cluster = bool(getattr(args, "scheduler", None))
        self._reader = SentenceReader(parser.tokeniser, parser.tagset, say, args.encoding)

    def __iter__(self) -> Iterator[list["Sentence"]]:
        from rerank.parallel.batches import in_batches

        for path in self._paths:
            for sentences in self._reader.read(path, self._kind):
                yield from in_batches(sentences, self._for_cluster)

    @property
    def exit_status(self) -> int:
        return 1 if self._reader.refused else 0


def reporting_fallbacks(batches: Iterable[list["Result"]]) -> Iterator[list["Result"]]:
    """The same batches. After the last, say how many trees were not from a full search."""
    count, first = 0, None
    for batch in batches:
        flat = [result.sentence for result in batch if result.status == "fallback"]
        count, first = count + len(flat), first or next(iter(flat), None)
        yield batch
    if first:
        place = f"sentence {first.number} of {display_name(first.file or '-')}"
        opening = repr(" ".join(first.tokens[:6])[:50])
        counted = (
            "1 sentence has a flat fallback tree: it"
            if count == 1
            else f"{count:,} sentences have flat fallback trees: the first"
        )
        say(f"{counted} is {place}, which begins {opening}")


def open_output(path: str) -> AbstractContextManager[IO[str]]:
    return nullcontext(sys.stdout) if path == "-" else atomic_output(path)
