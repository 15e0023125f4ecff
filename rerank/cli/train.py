"""`rerank train`."""

import argparse
import sys
from contextlib import nullcontext

from rerank.base.files import check_writable
from rerank.cli.messages import say
from rerank.cli.options import LEARNERS, add_workers, whole_number
from rerank.presets import DEFAULT_PRESET, PRESETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    presets = " ".join(f"{name}: {preset.summary}." for name, preset in PRESETS.items())
    parser.add_argument("treebanks", nargs="+", metavar="TREEBANK", help="a file, a gzipped file or a folder")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    parser.add_argument("--dev", metavar="TREEBANK", help="trees to tune on (default: hold some out)")
    parser.add_argument("--preset", choices=PRESETS, help=f"{presets} (default: {DEFAULT_PRESET})")
    parser.add_argument(
        "--learner",
        choices=LEARNERS,
        default="lbfgs",
        help="how the reranker is fitted (default: lbfgs, with L2; l1 gives a smaller model)",
    )
    parser.add_argument("--nbest", metavar="LISTS", help="train a reranker alone, on another parser's lists")
    parser.add_argument("--dev-nbest", metavar="LISTS", help="that parser's lists for the dev trees")
    parser.add_argument(
        "--seed", type=whole_number, default=0, metavar="S", help="the same seed gives the same model"
    )
    add_workers(parser)


def run(args: argparse.Namespace) -> None:
    if args.nbest and (args.preset or args.scheduler):
        args.usage_error("--nbest trains no grammar, so --preset and --scheduler do not apply")
    if bool(args.dev_nbest) != bool(args.nbest and args.dev):
        args.usage_error("--dev-nbest goes with both --nbest and --dev")
    check_writable(args.output)

    from rerank import cluster, training

    options = {"seed": args.seed, "learner": args.learner, "jobs": args.jobs, "progress": sys.stderr.isatty()}
    if args.nbest:
        parser = training.train_on_lists(args.treebanks, args.nbest, args.dev, args.dev_nbest, **options)
        parser.save(args.output)
    else:
        with cluster.connect(args.scheduler) if args.scheduler else nullcontext() as executor:
            preset = args.preset or DEFAULT_PRESET
            parser = training.train(
                args.treebanks, args.dev, preset=preset, executor=executor, output=args.output, **options
            )
    scores = ", ".join(f"{name} {score:.2f}" for name, score in parser.card["dev F1"].items())
    say(f"wrote {args.output}; F1 on {parser.card['dev trees']} dev trees: {scores}")
