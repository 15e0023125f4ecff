"""Time `rerank eval` beside PyPI's PYEVALB on the same pairs of trees, start-up aside.

pip install PYEVALB
python bench/eval_speed.py GOLD NBEST [--pairs 20000]

The parses are the candidates of the n-best lists, rank by rank, until there are enough pairs.
"""

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from PYEVALB.scorer import Scorer

from rerank.cli.main import main as rerank_main
from rerank.formats.lists import read_lists
from rerank.scoring.pairing import pair_lists
from rerank.trees.brackets import write_tree


def write_pairs(gold: str, nbest: str, count: int, folder: Path) -> tuple[str, str]:
    lists = [(tree, found) for tree, found in pair_lists(gold, read_lists(nbest)) if found]
    paths = folder / f"gold{count}.mrg", folder / f"test{count}.mrg"
    with paths[0].open("w", encoding="utf-8") as golds, paths[1].open("w", encoding="utf-8") as tests:
        for number, (tree, found) in enumerate(islice(cycle(lists), count)):
            print(write_tree(tree), file=golds)
            print(write_tree(replace(found[number // len(lists) % len(found)], words=tree.words)), file=tests)
    return str(paths[0]), str(paths[1])


def cpu_seconds(command: Callable[[str, str], object], files: tuple[str, str]) -> float:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        command(*files)
    return time.process_time() - start


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("gold", metavar="GOLD")
    arguments.add_argument("nbest", metavar="NBEST")
    arguments.add_argument("--pairs", type=int, default=20_000)
    args = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        commands: dict[str, Callable[[str, str], object]] = {
            "PYEVALB": lambda gold, test: Scorer().evalb(gold, test, f"{folder}/report"),
            "rerank eval": lambda gold, test: rerank_main(["eval", gold, test]),
        }
        warm_up, files = (write_pairs(args.gold, args.nbest, size, Path(folder)) for size in (10, args.pairs))
        seconds = {}
        for name, command in commands.items():
            cpu_seconds(command, warm_up)
            seconds[name] = cpu_seconds(command, files)
            print(
                f"{name:20}{seconds[name]:7.2f} CPU s{seconds['PYEVALB'] / seconds[name]:7.1f} times PYEVALB"
            )


if __name__ == "__main__":
    main()
