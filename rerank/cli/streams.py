"""The input and output of the commands that parse."""

import argparse
import errno
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO, TYPE_CHECKING

from rerank.base.errors import InputError
from rerank.base.files import atomic_output
from rerank.cli.messages import say

if TYPE_CHECKING:
    from rerank.parser import Parser
    from rerank.text.sentence import Sentence


def check_files(paths: list[str]) -> None:
    """Find a mistyped name before any output is written."""
    for path in paths:
        if path != "-" and (os.path.isdir(path) or not os.path.exists(path)):
            raise InputError(f"{path}: {os.strerror(errno.EISDIR if os.path.isdir(path) else errno.ENOENT)}")


def sentence_batches(args: argparse.Namespace, parser: "Parser") -> Iterator[list["Sentence"]]:
    """Small batches, none of which waits for input that has not arrived."""
    from rerank.parser import SENTENCES_A_BATCH, SENTENCES_A_TASK
    from rerank.text.readers import SentenceReader

    size = SENTENCES_A_TASK if getattr(args, "scheduler", None) else SENTENCES_A_BATCH
    reader = SentenceReader(parser.tokeniser, frozenset(parser.tags), say, args.encoding)
    for path in args.files or ["-"]:
        for sentences in reader.read(path, args.input):
            for start in range(0, len(sentences), size):
                yield sentences[start : start + size]


def open_output(path: str) -> AbstractContextManager[IO[str]]:
    return nullcontext(sys.stdout) if path == "-" else atomic_output(path)
