"""`rerank parse`."""

import argparse
from contextlib import ExitStack

from rerank.cli import options
from rerank.cli.messages import with_progress
from rerank.cli.streams import TextInput, open_output, reporting_fallbacks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_text_input(parser)
    options.add_output(parser)
    parser.add_argument("--first-stage", action="store_true", help="skip the reranker")
    parser.add_argument(
        "--beam",
        type=options.positive_number,
        metavar="WIDTH",
        help="larger prunes less and is slower (default: the model's)",
    )
    options.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    from rerank.output.records import Selection
    from rerank.output.writers import WRITERS
    from rerank.ranking.proposer import LIST_SIZE

    text = TextInput(args, args.output)
    with ExitStack() as stack:
        output = stack.enter_context(open_output(args.output))
        executor = None
        if args.scheduler:
            from rerank.parallel.cluster import connect

            executor = stack.enter_context(connect(args.scheduler))
        batches = text.parser.parse_batches(
            text,
            n=max(args.n, LIST_SIZE),  # the page shows runners-up whatever -n is
            first_stage=args.first_stage,
            beam=args.beam,
            jobs=args.jobs,
            executor=executor,
        )
        stack.callback(batches.close)  # stops the workers before the executor goes
        show = Selection(args.n, args.fuse, reranked=not args.first_stage)
        counted = reporting_fallbacks(with_progress(batches, not output.isatty()))
        WRITERS[args.format].write(counted, output, show)
    return text.exit_status()
