"""`rerank search`."""

import argparse
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from rerank.base.errors import InputError
from rerank.base.outputs import check_output
from rerank.cli import options
from rerank.cli.streams import TextInput, open_output

if TYPE_CHECKING:
    from rerank.result import Result
    from rerank.text.sentence import Sentence
    from rerank.trees.flat import FlatTree

_RECORDS = re.compile(r"\.jsonl?(\.gz)?$", re.IGNORECASE)  # in a folder, the names of our own JSON


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", metavar="PATTERN", help="a TGrep2 pattern, such as 'NP < PP'")
    options.add_text_input(parser, trees=True)
    parser.add_argument(
        "--format", choices=("text", "json", "csv"), default="text", help="the output format (default: text)"
    )
    parser.add_argument("--count", action="store_true", help="print only the number of matches in each file")
    options.add_labels(parser)
    options.add_output_file(parser)
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    from rerank.cli.printing import Printing
    from rerank.output.hits import Counting, Search
    from rerank.output.records import Selection
    from rerank.parser import Parser
    from rerank.treebanks.folders import every_file
    from rerank.trees.patterns import compiled

    compiled(args.pattern)
    search, show = Search(args.pattern, args.format), Selection(functions=args.functions, root=args.root)
    writer = Counting(search) if args.count else search.writer
    if args.input == "trees":
        paths = args.files or ["-"]
        check_output(args.output, [file for path in paths for file in every_file(path)])
        with open_output(args.output) as output:
            Printing(writer, show, output, args.jobs).run(_as_results, None, _trees(paths, args.encoding))
        return 0
    text = TextInput(args, args.output, marks_empty_files=True)
    with open_output(args.output) as output:
        Printing(writer, show, output, args.jobs).run(
            partial(Parser.parse_batch, n=1), text.parser, text if args.input else map(_unless_trees, text)
        )
    return text.exit_status()


def _unless_trees(batch: list["Sentence"]) -> list["Sentence"]:
    """Parsing their brackets as prose would give counts that look sound."""
    for sentence in batch:
        if sentence.number == 1 and sentence.line is None and sentence.opens_trees:
            raise InputError(
                f"{sentence.file or '<stdin>'}: it holds trees or JSON; give --input trees or --input jsonl"
            )
    return batch


def _trees(paths: list[str], encoding: str) -> Iterator[list[tuple["Sentence", "FlatTree | None"]]]:
    from rerank.formats.parsed_trees import read_parsed
    from rerank.parallel.batches import in_batches
    from rerank.text.sentence import Sentence
    from rerank.treebanks.folders import every_file, treebank_files

    for path in paths:
        files = every_file(path)
        records = [os.fspath(file) for file in files if _RECORDS.search(os.fspath(file))]
        for source in [path] if treebank_files(path) or not records else records:
            batches = in_batches(read_parsed(source, encoding), False)
            yield next(batches, [(Sentence([], []).placed(source, 1), None)])  # an empty file has a count too
            yield from batches


def _as_results(_: Any, batch: list[tuple["Sentence", "FlatTree | None"]]) -> list["Result"]:
    from rerank.result import Result

    return [Result.of_tree(sentence, tree) if tree else Result(sentence, "empty") for sentence, tree in batch]
