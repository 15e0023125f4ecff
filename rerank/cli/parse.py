"""`rerank parse`."""

import argparse
from contextlib import ExitStack
from functools import partial

from rerank.cli import options
from rerank.cli.streams import TextInput, open_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_text_input(parser)
    options.add_output(parser)
    parser.add_argument(
        "--first-stage",
        action="store_true",
        help="skip the reranker, and keep the first stage's order of parses",
    )
    parser.add_argument(
        "--beam",
        type=options.positive_number,
        metavar="WIDTH",
        help="how widely to search; a wider beam finds more parses but is slower (default: the model's)",
    )
    options.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    from rerank.cli.printing import Printing
    from rerank.output.records import Selection
    from rerank.output.writers import WRITERS
    from rerank.parser import Parser

    text, writer = TextInput(args, args.output), WRITERS[args.format]
    wanted = {"n": max(args.n, writer.fewest_parses), "first_stage": args.first_stage, "beam": args.beam}
    text.parser.parse_batch([], **wanted)  # refuses bad ones before any input is read
    with ExitStack() as stack:
        output = stack.enter_context(open_output(args.output))
        executor = None
        if args.scheduler:
            from rerank.parallel.cluster import connect

            executor = stack.enter_context(connect(args.scheduler))
        show = Selection(args.n, args.fuse, not args.first_stage, args.functions, args.root)
        printing = Printing(writer, show, output, args.jobs, executor)
        printing.run(partial(Parser.parse_batch, **wanted), text.parser, text)
    return text.exit_status()
