"""`rerank pick`."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from rerank.base.outputs import check_output
from rerank.cli import options
from rerank.cli.messages import say, with_progress
from rerank.cli.streams import open_output, reporting_fallbacks
from rerank.formats.model_names import model_path

if TYPE_CHECKING:
    from rerank.formats.lists import ListRecord
    from rerank.parser import Parser
    from rerank.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "nbest",
        nargs="?",
        default="-",
        metavar="NBEST",
        help="lists in our JSON, BLLIP's layout or Berkeley's (default: stdin)",
    )
    options.add_model(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> None:
    import rerank
    from rerank.formats.lists import read_lists
    from rerank.output.records import Selection
    from rerank.output.writers import WRITERS

    check_output(args.output, [args.nbest, model_path(args.model)])
    with open_output(args.output) as output:
        parser = rerank.load(args.model)
        batches = ([_pick(parser, record)] for record in read_lists(args.nbest))
        show = Selection(args.n, args.fuse)
        counted = reporting_fallbacks(with_progress(batches, not output.isatty()))
        WRITERS[args.format].write(counted, output, show)


def _pick(parser: "Parser", record: "ListRecord") -> "Result":
    from rerank.result import Result

    if record.nbest is None:
        if record.failed:
            say(
                f"{record.place}: sentence {record.sentence.number} has no candidates, so its record is empty"
            )
        return Result(record.sentence, "empty")
    return replace(parser.rerank(record.nbest, record.sentence), status=record.status)
