"""Accuracy, speed, memory and training time of each preset, beside the peers in the same run.

Presets that are not yet in the models folder are trained first. Run it on a quiet machine.
"""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
from measuring import TIMED_STRIDE, Cost, milliseconds_each, print_table, run

import rerank
from rerank.learn.calibration import calibration_error
from rerank.presets import PRESETS
from rerank.scoring.brackets import candidate_counts, f1, label_set
from rerank.scoring.significance import paired_bootstrap
from rerank.text.spelling import leaf, spell
from rerank.treebanks.sources import load_trees
from rerank.trees.flat import NBest
from rerank.trees.interop import to_nltk

HERE = Path(__file__).parent
RERANK = [sys.executable, "-m", "rerank"]
# Measured once on CRAFT's test set, since BLLIP needs minutes for it and Berkeley is not run here.
CRAFT_PEERS = {"BLLIP": (84.60, 1.0), "BLLIP first stage": (82.30, None), "Berkeley": (83.42, 3.8)}
SHORT = 10  # words; NLTK's parser needs seconds for more


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "dev", "test"):
        options.add_argument(f"--{name}", nargs="+", required=name == "test", metavar="TREEBANK")
    options.add_argument("--models", type=Path, required=True, help="where PRESET.model is kept")
    options.add_argument("--presets", nargs="+", default=list(PRESETS), help="or names of other models there")
    options.add_argument("--ignore", nargs="*", default=[], metavar="LABEL")
    options.add_argument("--bllip", nargs=2, metavar=("PYTHON", "FOLDER"), help="time BLLIP's model")
    options.add_argument("--nltk", action="store_true", help="time NLTK's ViterbiParser on short sentences")
    options.add_argument("--chart", type=Path, help="draw F1 against speed, with the peers' figures on CRAFT")
    args = options.parse_args()

    costs = {preset: trained(preset, args) for preset in args.presets}
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # children inherit the one core
    gold = load_trees(args.test)
    timed = [list(tree.words) for tree in gold[::TIMED_STRIDE]]
    models = {preset: args.models / f"{preset}.model" for preset in args.presets}
    speeds = {preset: speed(model, timed, gold) for preset, model in models.items()}
    peers = {}
    if args.bllip:
        output, cost = run([args.bllip[0], HERE / "bllip_peer.py", args.bllip[1]], lines(timed))
        bllip = json.loads(output)
        peers["BLLIP"] = (None, bllip["ms"], cost.megabytes)
        peers["BLLIP first stage"] = (None, bllip["first_stage_ms"], None)

    scores = {preset: accuracy(model, gold, args.ignore) for preset, model in models.items()}
    print_table(["Model", *next(iter(scores.values()))], ([name, *s.values()] for name, s in scores.items()))
    rows = [(name, scores[name]["reranked"], *speeds[name]) for name in models]
    rows += [(name, score, ms, None, memory) for name, (score, ms, memory) in peers.items()]
    unit = peers["BLLIP"][1] if args.bllip else None
    print_table(
        [
            "Parser",
            "F1",
            "ms a sentence",
            "first stage alone",
            "sentences a second",
            "times BLLIP",
            "peak MB",
        ],
        (
            [name, score, ms, first, round(1000 / ms), unit and round(unit / ms, 1), memory and round(memory)]
            for name, score, ms, first, memory in rows
        ),
    )
    print_table(
        ["Model", "MB", "training minutes", "CPU minutes", "peak MB in training"],
        ([name, models[name].stat().st_size / 1e6, *(cost or [None] * 3)] for name, cost in costs.items()),
    )
    if args.nltk:
        against_nltk(load_trees(args.train), gold, models)
    if args.chart:
        points = {name: (1000 / ms, score) for name, score, ms, _, _ in rows if score}
        for name, (score, ratio) in CRAFT_PEERS.items():
            points[name] = (1000 / (unit / ratio if ratio else peers[name][1]), score)
        draw(points, set(models), args.chart)


def trained(preset: str, args: argparse.Namespace) -> Cost | None:
    model = args.models / f"{preset}.model"
    record = model.with_suffix(".model.cost")
    if not model.exists():
        args.models.mkdir(parents=True, exist_ok=True)
        dev = ["--dev", *args.dev] if args.dev else []
        record.write_text(
            json.dumps(run([*RERANK, "train", *args.train, *dev, "--preset", preset, "-o", model])[1])
        )
    return Cost(*json.loads(record.read_text())) if record.exists() else None


def lines(sentences) -> str:
    return "".join(" ".join(map(leaf, words)) + "\n" for words in sentences)


def speed(model: Path, timed: list[list[str]], gold: list) -> tuple[float, float, float]:
    """Milliseconds from tokens to the winner and to the 50-best list, and the command's peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:  # so no cache is warm
        times = list(fresh.map(time_once, [model] * 6, [timed] * 6, [False, True] * 3))
    command = [*RERANK, "parse", "-m", model, "--input", "tokens", "-j", 1]
    cost = run(command, lines(tree.words for tree in gold))[1]
    return median(times[::2]), median(times[1::2]), cost.megabytes


def time_once(model: Path, timed: list[list[str]], first_stage: bool) -> float:
    parser = rerank.load(model)
    parser.parse("This warms it up.")
    results = parser.parse_many(timed, jobs=1, n=1, first_stage=first_stage)
    return milliseconds_each(lambda _: str(next(results)), timed)


def accuracy(model: Path, gold: list, ignore: list[str]) -> dict:
    parser, ignored = rerank.load(model), label_set(ignore)
    stage, counts, confidence, correct, fallbacks = parser.proposer.first_stage, [], [], [], 0
    single = replace(stage, grammars=stage.grammars[:1])
    for tree in gold:
        result, words = parser.parse(tree.words), spell(tree.words)
        nbest, fallbacks = result.candidates, fallbacks + (result.status == "fallback")
        own = candidate_counts(tree, nbest, ignored)
        first = nbest.scores.get(stage.ranking, result.scores).argmax()
        others = [result.best(1, fuse=True)[0].flat]
        if stage.guide:
            others.append(stage.guide.best_tree(words))
        else:
            others.append((single.nbest(words, 50) or single.fallback(words))[0])
        counts.append(
            [own[first], own[0], own[f1(own).argmax()], *candidate_counts(tree, NBest.of(others), ignored)]
        )
        confidence.append(result.probabilities[0])
        correct.append(f1(own[0]) == f1(own).max())
    names = ["first stage", "reranked", "oracle of 50", "fused", "one grammar or network alone"]
    scores = dict(zip(names, f1(np.sum(counts, axis=0)).tolist(), strict=True))
    error = calibration_error(np.array(confidence), np.array(correct))
    gain = paired_bootstrap(np.array(counts)[:, 1], np.array(counts)[:, 4])
    scores["reranked over that (95%)"] = "{:+.2f} ({:+.2f} to {:+.2f})".format(
        gain.difference, *gain.interval
    )
    return scores | {"calibration error": f"{error:.3f}", "fallbacks": fallbacks}


def against_nltk(training: list, gold: list, models: dict[str, Path]) -> None:
    """NLTK's parser gets a binarised treebank grammar, and sentences whose words it knows."""
    import nltk

    rules = []
    for tree in map(to_nltk, training):
        tree.chomsky_normal_form(horzMarkov=0)
        rules += tree.productions()
    peer = nltk.ViterbiParser(nltk.induce_pcfg(nltk.Nonterminal("TOP"), rules), max_time=None)
    known = {word for tree in training for word in tree.words}
    short = [list(tree.words) for tree in gold if len(tree.words) <= SHORT and known.issuperset(tree.words)]
    started = time.perf_counter()
    for words in short:
        list(peer.parse(words))
    unit = (time.perf_counter() - started) * 1000 / len(short)
    rows = [["NLTK ViterbiParser", unit, 1]]
    for name, model in models.items():
        parser = rerank.load(model)
        parser.parse("This warms it up.")
        ms = milliseconds_each(parser.parse, short)
        rows.append([name, ms, round(unit / ms)])
    print_table([f"{len(short)} sentences of at most {SHORT} words", "ms a sentence", "times NLTK"], rows)


def draw(points: dict[str, tuple[float, float]], ours: set[str], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, (rate, score) in points.items():
        axes.scatter(rate, score, color="tab:blue" if name in ours else "grey")
        label = f"rerank {name}" if name in ours else name
        axes.annotate(label, (rate, score), (0, 7), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="sentences a second, one core", ylabel="F1 on CRAFT test")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.13)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main()
