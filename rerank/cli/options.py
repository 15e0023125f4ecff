"""Options that several commands share."""

import argparse
import math

from rerank.formats.model_names import DEFAULT_MODEL

# Spelled out here, so that `--help` need not import what implements them.
LEARNERS = ("lbfgs", "l1", "sgd", "perceptron")
INPUT_KINDS = ("text", "lines", "tokens", "tagged", "sgml", "markdown", "jsonl")
FORMATS = ("ptb", "json", "bllip", "conllu", "csv", "pretty", "html")


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def positive_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return number


def label(text: str) -> str:
    if not text.isprintable() or set(text) & set("() \\"):
        raise argparse.ArgumentTypeError(f"{text!r} cannot be a label, which has no spaces or round brackets")
    return text


def text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding that Python knows") from None
    return name


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        default=DEFAULT_MODEL,
        help="a model file, english (the default), english-large or biomedical",
    )


def add_text_input(parser: argparse.ArgumentParser, trees: bool = False) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="PATH",
        help="a file, a gzipped file, or a folder of them (default: stdin)",
    )
    add_model(parser)
    parser.add_argument(
        "--input",
        choices=INPUT_KINDS + ("trees",) * trees,
        help="the kind of input. text: running prose; lines: one sentence on each line; tokens: like lines, "
        "but already split into tokens by spaces; tagged: like tokens, written as word/TAG; sgml: sentences "
        "between <s> and </s>; markdown: prose in Markdown; jsonl: one JSON object on each line"
        + "; trees: a treebank, or the ptb or json output of parse" * trees
        + " (default: markdown for .md, jsonl for .jsonl, and otherwise text)",
    )
    parser.add_argument(
        "--field",
        default="text",
        metavar="NAME",
        help="the field of jsonl input that holds the prose (default: text)",
    )
    parser.add_argument(
        "--abbreviation",
        action="append",
        default=[],
        metavar="WORD",
        help="an abbreviation whose full stop should not end a sentence; may be repeated",
    )
    parser.add_argument(
        "--encoding", type=text_encoding, default="utf-8", help="the input's encoding (default: utf-8)"
    )


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=FORMATS,
        default="ptb",
        help="the output format (default: ptb, one bracketed tree on each line)",
    )
    parser.add_argument(
        "-n", type=positive_integer, default=1, help="print up to N parses of each sentence (default: 1)"
    )
    parser.add_argument(
        "--fuse",
        action="store_true",
        help="print first a tree made of the brackets that the candidate parses vote for",
    )
    add_labels(parser)
    add_output_file(parser)


def add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--functions", action="store_true", help="add function tags to labels, as in NP-SBJ")
    parser.add_argument(
        "--root", type=label, default="TOP", metavar="LABEL", help="the label of a tree's root (default: TOP)"
    )


def add_output_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        default="-",
        help="write to this file, replacing it only once the output is complete; a name ending in .gz is "
        "compressed (default: stdout)",
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=positive_integer, help="cores to use (default: all)")


def add_workers(parser: argparse.ArgumentParser) -> None:
    add_jobs(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on the Dask cluster at this address")


def add_gold(parser: argparse.ArgumentParser) -> None:
    """What both scoring commands take."""
    parser.add_argument("gold", metavar="GOLD", help="the correct trees: a file, a gzipped file or a folder")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--errors", action="store_true", help="show how much F1 each kind of mistake costs")
    parser.add_argument(
        "--encoding", type=text_encoding, help="the encoding of treebanks that are not in UTF-8"
    )
    explanation = "leave out brackets with this label, such as NML; may be repeated"
    parser.add_argument("--ignore", metavar="LABEL", action="append", default=[], help=explanation)
