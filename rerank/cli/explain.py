"""`rerank explain`."""

import argparse
import sys

from rerank.cli import options
from rerank.cli.streams import TextInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_text_input(parser)


def run(args: argparse.Namespace) -> int:
    from rerank.cli.printing import Printing
    from rerank.output.explanation import explanation_record
    from rerank.output.records import Selection
    from rerank.output.writers import Writer
    from rerank.parser import Parser

    text = TextInput(args)
    Printing(Writer(explanation_record), Selection(), sys.stdout).run(Parser.parse_batch, text.parser, text)
    return text.exit_status()
