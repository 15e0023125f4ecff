"""`rerank info`."""

import argparse
from collections.abc import Iterator
from typing import Any

from rerank.base.errors import InputError
from rerank.base.outputs import check_output
from rerank.cli import options
from rerank.cli.messages import show
from rerank.formats.model_names import model_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--rules", action="store_true", help="print the grammar's rules instead")
    instead.add_argument(
        "--features",
        type=options.positive_integer,
        nargs="?",
        const=50,
        metavar="N",
        help="print N of the reranker's weights instead: whole-tree scores, then the strongest features "
        "(default: 50)",
    )


def run(args: argparse.Namespace) -> None:
    import rerank
    from rerank.formats.model_file import read_model

    path = model_path(args.model)
    check_output("-", [path])
    if args.rules:
        show(rerank.load(args.model).rules())
    elif args.features:
        strongest = rerank.load(args.model).reranker.strongest(args.features)
        show(f"{weight:+8.3f}  {name}" for name, weight in strongest)
    else:
        card = read_model(path).get("card")  # loading the rest might fetch an encoder
        if not isinstance(card, dict):
            raise InputError(f"{path}: damaged model: it lacks its card")
        show(_card_lines(card))


def _card_lines(card: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in card.items():
        name = indent + key.replace("_", " ")
        if isinstance(value, dict):
            yield f"{name}:"
            yield from _card_lines(value, indent + "  ")
        else:
            yield f"{name}: {_plain(value)}"


def _plain(value: Any) -> str:
    if isinstance(value, list | tuple):
        items = list(map(_plain, value))
        return (" | " if any("," in item for item in items) else ", ").join(items) or "none"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
