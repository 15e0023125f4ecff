"""`rerank explain`."""

import argparse
import sys

from rerank.cli import options
from rerank.cli.streams import TextInput, check_files, reporting_fallbacks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_text_input(parser)


def run(args: argparse.Namespace) -> int:
    import rerank
    from rerank.output.explanation import explanation_record
    from rerank.output.records import Selection
    from rerank.output.writers import Writer

    check_files(args.files, args.model)
    parser = rerank.load(args.model)
    text = TextInput(args, parser)
    batches = reporting_fallbacks(parser.parse_batches(text, jobs=1))
    Writer(explanation_record).write(batches, sys.stdout, Selection())
    return text.exit_status
