"""Trains and times SuPar's CRF constituency parser (default LSTM, character features) on one thread.

Run it under a Python that has `torch`, `nltk`, `dill` and `supar==1.1.4`. SuPar may be installed with
`--no-deps`: this model needs neither `transformers` nor `stanza`.

    python supar_peer.py train TRAIN DEV FOLDER --minutes 25
    python supar_peer.py parse FOLDER < sentences
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nltk
import torch
from supar import CRFConstituencyParser
from supar.utils import Dataset
from supar.utils.transform import Batch

LONGEST = 100  # words in a training sentence
TRAINING_BATCH = 500  # words; SuPar's 5,000 would leave a short run only a few hundred updates
PARSING_BATCH = 1000
LEARNING_RATE = 2e-3


def copy_usable(source: Path, target: Path) -> str:
    """Leaves out long sentences, and roots with several children, of which SuPar reads only a part."""
    lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
    trees = map(nltk.Tree.fromstring, lines)
    kept = [
        line
        for line, tree in zip(lines, trees, strict=True)
        if len(tree) == 1 and len(tree.leaves()) <= LONGEST
    ]
    target.write_text("".join(kept), encoding="utf-8")
    return str(target)


def batches_for(seconds: float, data: Dataset, parser: CRFConstituencyParser) -> Iterator[Batch]:
    """Batches until the CPU time is spent, with the learning rate falling to zero over its second half."""
    end = time.process_time() + seconds
    updates = 0
    while True:
        # SuPar goes through one length at a time, so a run stopped in mid-epoch would be biased.
        batches = list(data.loader.batch_sampler)
        random.shuffle(batches)
        for batch in batches:
            left = end - time.process_time()
            if left <= 0 or updates % 100 == 0:
                print(
                    f"{updates} updates, {updates / len(batches):.2f} epochs, {left:.0f} s left", flush=True
                )
            if left <= 0:
                return
            parser.optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2 * left / seconds)
            yield Batch([data[index] for index in batch])
            updates += 1


def train(train_path: Path, dev_path: Path, folder: Path, minutes: float) -> None:
    """Only the updates count towards `minutes`: reading the trees and scoring on dev are free."""
    model = str(folder / "model")
    with tempfile.TemporaryDirectory() as scratch:
        trees = copy_usable(train_path, Path(scratch, "train"))
        parser = CRFConstituencyParser.build(
            model, build=True, train=trees, encoder="lstm", feat=["char"], embed=None
        )
        data = Dataset(parser.transform, trees).build(TRAINING_BATCH, n_buckets=32, shuffle=True)
        # SuPar's `train` stops only between epochs, so its inner loop is driven from here.
        parser.args.update({"mbr": False, "update_steps": 1, "clip": 5.0})
        parser.optimizer = torch.optim.Adam(
            parser.model.parameters(), LEARNING_RATE, (0.9, 0.9), 1e-12, fused=True
        )
        parser.scheduler = torch.optim.lr_scheduler.ExponentialLR(parser.optimizer, 1.0)
        parser._train(batches_for(60 * minutes, data, parser))
        parser.save(model)
        dev = copy_usable(dev_path, Path(scratch, "dev"))
        print("dev:", parser.evaluate(dev, batch_size=PARSING_BATCH, mbr=False, verbose=False)[1])


def parse(folder: Path) -> None:
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # SuPar's model files hold pickled objects
    parser = CRFConstituencyParser.load(str((folder / "model").resolve(strict=True)))
    sentences = [line.replace("(", "-LRB-").replace(")", "-RRB-").split() for line in sys.stdin]
    options = {"batch_size": PARSING_BATCH, "mbr": False, "verbose": False}
    parser.predict([["This", "warms", "it", "up", "."]], **options)
    started = time.perf_counter()
    trees = [tree.pformat(sys.maxsize) for tree in parser.predict(sentences, **options).trees]
    print(json.dumps({"ms": 1000 * (time.perf_counter() - started) / len(trees), "trees": trees}))


def main() -> None:
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = options.add_subparsers(dest="command", required=True)
    training = commands.add_parser("train", help="train on files of cleaned trees, one a line, rooted in TOP")
    for name in ("train", "dev", "folder"):
        training.add_argument(name, type=Path)
    training.add_argument("--minutes", type=float, required=True, help="CPU time to train for")
    commands.add_parser("parse", help="parse tokenised lines from standard input").add_argument(
        "folder", type=Path
    )
    args = options.parse_args()

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # tiny floats would slow SuPar down for no gain
    torch.manual_seed(1)
    random.seed(1)
    if args.command == "train":
        train(args.train, args.dev, args.folder, args.minutes)
    else:
        parse(args.folder)


if __name__ == "__main__":
    main()
