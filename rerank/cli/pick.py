"""`rerank pick`."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from rerank.base.errors import InputError
from rerank.base.outputs import check_output
from rerank.cli import options
from rerank.cli.messages import say
from rerank.cli.streams import open_output, warn_of_missing_functions
from rerank.formats.model_names import model_path

if TYPE_CHECKING:
    from rerank.formats.lists import ListRecord
    from rerank.parser import Parser
    from rerank.result import Result

LISTS_A_BATCH = 32
LARGE_LIST = 100_000  # nodes; such a list ends its batch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "nbest",
        nargs="?",
        default="-",
        metavar="NBEST",
        help="n-best lists, in rerank's JSON or in the layout of BLLIP or Berkeley (default: stdin)",
    )
    options.add_model(parser)
    options.add_output(parser)
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> None:
    import rerank
    from rerank.cli.printing import Printing
    from rerank.output.records import Selection
    from rerank.output.writers import WRITERS

    check_output(args.output, [args.nbest, model_path(args.model)])
    with open_output(args.output) as output:
        parser, writer = rerank.load(args.model), WRITERS[args.format]
        warn_of_missing_functions(args, parser)
        printing = Printing(
            writer, Selection(args.n, args.fuse, True, args.functions, args.root), output, args.jobs
        )
        printing.run(
            partial(_pick, n=max(args.n, writer.fewest_parses)), parser, _batches(args.nbest, parser)
        )


def _batches(path: str, parser: "Parser") -> Iterator[list["ListRecord"]]:
    """From a pipe, each list goes as soon as it has come, since its writer may be waiting for the answer."""
    from rerank.formats.lists import read_lists

    batch: list[ListRecord] = []
    size = LISTS_A_BATCH if os.path.isfile(0 if path == "-" else path) else 1
    try:
        for record in read_lists(path):
            if record.failed:
                number = record.sentence.number
                say(f"{record.place}: sentence {number} has no candidates, so its record is empty")
            if record.nbest and (cause := parser.reranker.lack_in(record.nbest)):
                raise InputError(f"{record.place}: sentence {record.sentence.number}: {cause}")
            batch.append(record)
            if len(batch) == size or record.nbest and len(record.nbest.nodes) > LARGE_LIST:
                yield batch
                batch = []
    except InputError:
        yield batch  # the lists before the fault
        raise
    yield batch


def _pick(parser: "Parser", records: list["ListRecord"], n: int) -> list["Result"]:
    from rerank.result import Result

    picked = iter(parser.rerank_batch([(each.sentence, each.nbest) for each in records if each.nbest], n))
    results = [next(picked) if each.nbest else Result(each.sentence, "empty") for each in records]
    return [
        result if each.status == result.status else replace(result, status=each.status)
        for result, each in zip(results, records, strict=True)
    ]
