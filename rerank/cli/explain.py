"""`rerank explain`."""

import argparse
import sys

from rerank.cli import options
from rerank.cli.streams import TextInput, reporting_fallbacks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_text_input(parser)


def run(args: argparse.Namespace) -> int:
    from rerank.output.explanation import explanation_record
    from rerank.output.records import Selection
    from rerank.output.writers import Writer

    text = TextInput(args)
    batches = reporting_fallbacks(text.parser.parse_batches(text, jobs=1))
    Writer(explanation_record).write(batches, sys.stdout, Selection())
    return text.exit_status()
