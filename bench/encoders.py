"""Compares pretrained encoders in short runs: the network alone, after one epoch on a sample of the trees."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

from measuring import print_table

import rerank
from rerank.grammars.english_trees import english_trees
from rerank.neural.training.runs import Run, fetch_encoder, train_network
from rerank.text.spelling import spell
from rerank.treebanks.sources import load_trees


def trial(name: str, args: argparse.Namespace) -> list:
    trees, dev = english_trees(load_trees(args.train)[:: args.stride]), load_trees(args.dev)[::2]
    encoder, started = fetch_encoder(name), time.process_time()
    network = train_network(trees, Run(epochs=1), encoder)
    trained = time.process_time()
    found = [network.best_tree(spell(tree.words)) for tree in dev]
    milliseconds = (time.process_time() - trained) * 1000 / len(dev)
    found = [replace(tree, words=gold.words) for gold, tree in zip(dev, found, strict=True)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return [
        name,
        len(trees),
        rerank.evaluate(dev, found, ["NML"]).f1,
        (trained - started) / 60,
        milliseconds,
        peak,
    ]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("train")
    options.add_argument("dev", help="every second tree is scored")
    options.add_argument("encoders", nargs="+")
    options.add_argument("--stride", type=int, default=9, help="train on one tree in so many")
    args = options.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:  # for its own peak
        rows = fresh.map(trial, args.encoders, [args] * len(args.encoders))
        print_table(
            ["Encoder", "trees", "dev F1", "training, CPU minutes", "CPU ms a sentence", "peak GB"], rows
        )


if __name__ == "__main__":
    main()
