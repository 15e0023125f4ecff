"""Measures the reranker alone on n-best lists in any layout that `rerank pick` reads.

    python bench/reranker.py whole    --train GOLD LISTS --dev GOLD LISTS [--test GOLD LISTS]
    python bench/reranker.py learners --train GOLD LISTS --dev GOLD LISTS [--every 3]
    python bench/reranker.py families --train GOLD LISTS --dev GOLD LISTS [--every 3]

Times are CPU times on one core, without reading the lists. Sentences that have no list are left out.
"""

import argparse
import resource
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from time import process_time

import numpy as np

from rerank.features.extraction import extract
from rerank.features.families import FAMILIES
from rerank.features.index import FeatureIndex
from rerank.formats.lists import read_lists
from rerank.formats.model_file import read_model, write_model
from rerank.learn.calibration import calibration_error
from rerank.learn.linear import LEARNERS, fit_tuned
from rerank.learn.loglinear import fit_loglinear
from rerank.learn.mlp import MLP
from rerank.ranking.order import softmax
from rerank.ranking.reranker import Reranker
from rerank.scoring.pairing import pair_lists
from rerank.training.reranker import Example, Extractor, Task, dense_rows, shared_columns, train_reranker
from rerank.trees.flat import NBest

EXCLUDED = 1e8  # a share of the penalty that holds a weight at 0


def read_examples(gold: str, lists: str, every: int = 1) -> list[Example]:
    pairs = islice(pair_lists(gold, read_lists(lists)), 0, None, every)
    return [(tree, nbest) for tree, nbest in pairs if nbest]


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def microseconds(function: Callable[[NBest], object], examples: Sequence[Example]) -> int:
    """For each list, in the quickest of three passes."""
    times = []
    for _ in range(3):
        start = process_time()
        for _, nbest in examples:
            function(nbest)
        times.append(process_time() - start)
    return round(1e6 * min(times) / len(examples))


def quality(reranker: Reranker, examples: Sequence[Example]) -> tuple[float, float, float]:
    """F1 of the lists' first trees, F1 of the winners, and the calibration error of their probability."""
    scores = [reranker.score(nbest) for _, nbest in examples]
    task, joined = Task(examples, dense_rows(examples, ())), np.concatenate(scores)
    confidence = np.array(
        [softmax(score, np.array([0, len(score)]), reranker.temperature).max() for score in scores]
    )
    error = calibration_error(confidence, task.groups.best[task.groups.winners(joined)])
    return task.f1(0 * joined), task.f1(joined), error


def saved(reranker: Reranker) -> tuple[float, float]:
    """Megabytes in a model file, and milliseconds to load it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "reranker.model"
        write_model(path, {"reranker": reranker.state()})
        start = process_time()
        Reranker.from_state(read_model(path)["reranker"])
        return path.stat().st_size / 1e6, 1e3 * (process_time() - start)


def tasks(train: Sequence[Example], dev: Sequence[Example]) -> tuple[FeatureIndex, Task, Task]:
    extractor, columns = Extractor(FAMILIES), shared_columns(train)
    index = extractor.index(train)
    training, tuning = (Task(x, dense_rows(x, columns), *extractor.matrices(x, index)) for x in (train, dev))
    return index, training, tuning


def whole(train: Sequence[Example], scored: dict[str, list[Example]]) -> None:
    start = process_time()
    reranker = train_reranker(train, scored["dev"])
    seconds, peak = process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    size, loading = saved(reranker)
    print(f"{len(train)} lists, {seconds:.0f} s, peak {peak:.1f} GB")
    print(f"{len(reranker.index)} features, {size:.1f} MB, loaded in {loading:.0f} ms\n")
    heading("Lists", "First-stage F1", "Reranked F1", "Calibration error", "Microseconds a list")
    for name, examples in scored.items():
        first, reranked, error = quality(reranker, examples)
        row(name, first, reranked, f"{error:.3f}", microseconds(reranker.score, examples))


def learners(train: Sequence[Example], dev: Sequence[Example]) -> None:
    heading("Learner", "Dev F1", "Features", "MB", "Seconds, with extraction and tuning")
    for learner in LEARNERS:
        start = process_time()
        reranker = train_reranker(train, dev, learner=learner)
        seconds = round(process_time() - start)
        row(learner, quality(reranker, dev)[1], len(reranker.index), saved(reranker)[0], seconds)
    start = process_time()
    index, training, tuning = tasks(train, dev)
    networks = (MLP.train(training.groups, hidden=16, epochs=epochs) for epochs in (1, 2, 4))
    score, weights = max((tuning.f1(net.scores(tuning.groups)), net.inputs.size) for net in networks)
    row("MLP", score, len(index), 2 * weights / 1e6, round(process_time() - start))


def families(train: Sequence[Example], dev: Sequence[Example]) -> None:
    index, training, tuning = tasks(train, dev)
    full = fit_tuned(training.groups, tuning.quality)
    zeros, timed = np.zeros(len(index) + 1, np.float32), dev[:200]

    def score(chosen: tuple[str, ...], nbest: NBest) -> np.ndarray:
        return index.totals(extract(nbest, chosen), zeros, len(nbest))

    heading("Left out", "Features", "Dev F1", "Change", "Microseconds a list, alone")
    row("nothing", len(index), full.quality, "", microseconds(partial(score, FAMILIES), timed))
    overhead = microseconds(partial(score, ()), timed)
    for family in FAMILIES:
        member = np.zeros(len(index) + 1, bool)
        for _, nbest in train:
            member[index.columns(extract(nbest, (family,)).hashes)] = True
        member, start = member[:-1], full.weights.copy()
        start[: len(index)][member] = 0
        weights = fit_loglinear(training.groups, full.setting, 0.0, np.where(member, EXCLUDED, 1.0), start)
        f1, time = tuning.quality(weights), microseconds(partial(score, (family,)), timed) - overhead
        row(f"`{family}`", member.sum(), f1, f"{f1 - full.quality:+.2f}", time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=("whole", "learners", "families"))
    for name in ("train", "dev", "test"):
        parser.add_argument(f"--{name}", nargs=2, metavar=("GOLD", "LISTS"), required=name != "test")
    parser.add_argument("--every", type=int, default=1, help="train on one list in this many")
    args = parser.parse_args()
    train, dev = read_examples(*args.train, args.every), read_examples(*args.dev)
    train_reranker(train[:20], dev[:20])  # so that compiling is not timed
    if args.table == "whole":
        whole(train, {"dev": dev} | ({"test": read_examples(*args.test)} if args.test else {}))
    else:
        {"learners": learners, "families": families}[args.table](train, dev)


if __name__ == "__main__":
    main()
