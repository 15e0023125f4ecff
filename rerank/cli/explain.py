"""`rerank explain`."""

import argparse
import sys

from rerank.cli import options
from rerank.cli.streams import check_files, sentence_batches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_text_input(parser)


def run(args: argparse.Namespace) -> None:
    import rerank
    from rerank.formats.explanation import explanation_record
    from rerank.formats.records import Selection
    from rerank.formats.writers import Writer

    check_files(args.files)
    parser = rerank.load(args.model)
    batches = parser.parse_batches(sentence_batches(args, parser), jobs=1)
    Writer(explanation_record).write(batches, sys.stdout, Selection())
