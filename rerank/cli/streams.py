"""The input and output of the commands that parse."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO, TYPE_CHECKING

from rerank.base.outputs import atomic_output, check_output
from rerank.cli.messages import say
from rerank.formats.model_names import model_path

if TYPE_CHECKING:
    from rerank.parser import Parser
    from rerank.text.sentence import Sentence


class TextInput:
    """The sentences that a command is to parse, in small batches that wait for no input.

    Making one finds a mistyped name, or an output that is also an input, before any work is done.
    """

    def __init__(self, args: argparse.Namespace, output: str = "-", marks_empty_files: bool = False) -> None:
        import rerank
        from rerank.text.folders import documents_of
        from rerank.text.readers import SentenceReader

        self._documents, self._kind = documents_of(args.files or ["-"], say), args.input
        check_output(output, [*(document.path for document in self._documents), model_path(args.model)])
        self._marks_empty_files = marks_empty_files  # with one empty sentence
        self._for_cluster = bool(getattr(args, "scheduler", None))
        self.parser = parser = rerank.load(args.model, abbreviations=args.abbreviation)
        warn_of_missing_functions(args, parser)
        self._reader = SentenceReader(parser.tokeniser, parser.tagset, say, args.encoding, args.field)

    def __iter__(self) -> Iterator[list["Sentence"]]:
        from rerank.parallel.batches import in_batches
        from rerank.text.sentence import Sentence

        for document in self._documents:
            refused, is_empty = self._reader.refused, True
            for sentences in self._reader.read_document(document, self._kind):
                is_empty = is_empty and not sentences
                yield from in_batches(sentences, self._for_cluster)
            if is_empty and self._marks_empty_files and refused == self._reader.refused:
                yield [Sentence([], []).placed(document.path, 1)]

    def exit_status(self) -> int:
        from rerank.text.readers import MOST_REFUSALS

        if (unnamed := self._reader.refused - MOST_REFUSALS) > 0:
            say(f"{unnamed:,} more lines or files could not be read")
        return 1 if self._reader.refused else 0


def open_output(path: str) -> AbstractContextManager[IO[str]]:
    return nullcontext(sys.stdout) if path == "-" else atomic_output(path)


def warn_of_missing_functions(args: argparse.Namespace, parser: "Parser") -> None:
    if getattr(args, "functions", False) and not parser.annotator.function_tagger:
        say("this model has not learned function tags, so its labels have none")
