"""`rerank train`."""

import argparse
import sys
from contextlib import nullcontext

from rerank.cli.messages import say
from rerank.cli.options import (
    INPUT_KINDS,
    LEARNERS,
    add_workers,
    positive_integer,
    text_encoding,
    whole_number,
)
from rerank.formats.model_names import model_path
from rerank.presets import DEFAULT_PRESET, PRESETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    presets = " ".join(f"{name}: {preset.summary}." for name, preset in PRESETS.items())
    parser.add_argument("treebanks", nargs="+", metavar="TREEBANK", help="a file, a gzipped file or a folder")
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help="the model file to write, or - for stdout"
    )
    parser.add_argument(
        "--dev", metavar="TREEBANK", help="trees to tune on (default: hold out some training trees)"
    )
    parser.add_argument("--preset", choices=PRESETS, help=f"{presets} (default: {DEFAULT_PRESET})")
    parser.add_argument(
        "--from",
        dest="start_from",
        metavar="MODEL",
        help="adapt this model to the trees instead of training from scratch",
    )
    parser.add_argument(
        "--heads",
        metavar="FILE",
        help="rules for finding each phrase's head (default: the usual rules for a treebank with Penn tags, "
        "and otherwise rules learned from the trees)",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="with --preset transformer, the pretrained encoder: a Hugging Face name or a folder "
        f"(default: {PRESETS['transformer'].encoder})",
    )
    parser.add_argument(
        "--adapters-only",
        action="store_true",
        help="with --preset transformer, save a small model file that downloads the encoder on first use",
    )
    parser.add_argument(
        "--epochs",
        type=positive_integer,
        metavar="N",
        help="passes over the data when training a network (default: up to 25; for transformer, 3 to 6; "
        "with --from, 4)",
    )
    parser.add_argument(
        "--tree-model", action="store_true", help="add a neural language model over trees to the reranker"
    )
    parser.add_argument(
        "--unlabelled",
        nargs="+",
        action="extend",
        metavar="TEXT",
        help="text files to parse automatically; the first stage also learns from those parses",
    )
    parser.add_argument(
        "--labelled",
        nargs="+",
        action="extend",
        metavar="PARSES",
        help="files or folders of another model's parses to learn from too, as JSON or other n-best lists",
    )
    parser.add_argument(
        "--teacher",
        metavar="MODEL",
        help="the model that parses the --unlabelled text (default: the one being trained)",
    )
    parser.add_argument(
        "--input",
        choices=[kind for kind in INPUT_KINDS if kind != "tagged"],
        help="the kind of input in the --unlabelled files, as for parse (default: text)",
    )
    parser.add_argument(
        "--encoding", type=text_encoding, help="the encoding of the treebanks and text files (default: utf-8)"
    )
    parser.add_argument(
        "--dependencies", metavar="FILE", help="a treebank in CoNLL-U to learn dependencies from"
    )
    parser.add_argument(
        "--learner",
        choices=LEARNERS,
        default="lbfgs",
        help="how the reranker is fitted (default: lbfgs, which has an L2 penalty; l1 gives a smaller model)",
    )
    parser.add_argument(
        "--nbest",
        metavar="LISTS",
        help="train only a reranker, on another parser's n-best lists for the training trees",
    )
    parser.add_argument(
        "--dev-nbest", metavar="LISTS", help="with --nbest, that parser's lists for the --dev trees"
    )
    parser.add_argument(
        "--seed",
        type=whole_number,
        default=0,
        metavar="S",
        help="the random seed (default: 0). On one machine the same seed gives the same model, except that "
        "a network also depends on -j",
    )
    add_workers(parser)


def run(args: argparse.Namespace) -> None:
    for option in (
        "preset",
        "encoder",
        "adapters_only",
        "tree_model",
        "unlabelled",
        "labelled",
        "heads",
        "nbest",
    ):
        if args.start_from and getattr(args, option):
            args.usage_error(f"--from adapts a finished model, so {_flag(option)} does not apply")
    for option in (
        "preset",
        "scheduler",
        "encoder",
        "adapters_only",
        "epochs",
        "tree_model",
        "unlabelled",
        "labelled",
        "dependencies",
    ):
        if args.nbest and getattr(args, option):
            args.usage_error(f"--nbest trains a reranker alone, so {_flag(option)} does not apply")
    preset = PRESETS[args.preset or DEFAULT_PRESET]
    if (args.encoder is not None or args.adapters_only) and not preset.encoder:
        args.usage_error(
            f"--{'adapters-only' if args.adapters_only else 'encoder'} goes with --preset transformer"
        )
    if args.epochs and not (preset.network or args.start_from):
        args.usage_error("--epochs goes with --preset neural or transformer")
    for option in ("teacher", "input"):
        if getattr(args, option) is not None and not args.unlabelled:
            args.usage_error(f"--{option} applies only to --unlabelled text")
    if bool(args.dev_nbest) != bool(args.nbest and args.dev):
        args.usage_error("--dev-nbest goes with both --nbest and --dev")

    from rerank import training
    from rerank.formats.model_file import check_model_output
    from rerank.parallel import cluster
    from rerank.treebanks.folders import every_file
    from rerank.unlabelled import TextFile

    paths = [
        *args.treebanks,
        args.dev,
        args.nbest,
        args.dev_nbest,
        args.dependencies,
        args.heads,
        *(args.unlabelled or ()),
        *(args.labelled or ()),
    ]
    inputs = [file for path in filter(None, paths) for file in every_file(path)]
    check_model_output(
        args.output, [*inputs, *map(model_path, filter(None, [args.teacher, args.start_from]))]
    )
    options = {name: getattr(args, name) for name in ("seed", "learner", "jobs", "heads", "encoding")}
    options["progress"] = sys.stderr.isatty()
    if args.nbest:
        parser = training.train_on_lists(args.treebanks, args.nbest, args.dev, args.dev_nbest, **options)
        parser.save(args.output)
    else:
        options |= {
            name: getattr(args, name)
            for name in (
                "encoder",
                "adapters_only",
                "epochs",
                "tree_model",
                "teacher",
                "labelled",
                "dependencies",
                "preset",
                "start_from",
            )
        }
        if args.unlabelled:
            kind, encoding = args.input or "text", args.encoding or "utf-8"
            options["unlabelled"] = [TextFile(path, kind, encoding, say) for path in args.unlabelled]
        with cluster.connect(args.scheduler) if args.scheduler else nullcontext() as executor:
            parser = training.train(
                args.treebanks, args.dev, executor=executor, output=args.output, **options
            )
    scores = ", ".join(f"{name} {score:.2f}" for name, score in parser.card["dev F1"].items())
    taught = args.unlabelled or args.labelled
    labelled = f", with {parser.card['model-labelled trees']} model-labelled trees" if taught else ""
    before = f" (before adapting, {parser.card['dev F1 before adapting']:.2f})" if args.start_from else ""
    say(f"wrote {args.output}{labelled}; F1 on {parser.card['dev trees']} dev trees: {scores}{before}")


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"
