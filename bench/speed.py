"""A model's speed beside an older checkout's and spaCy's, on threads, and stage by stage.

The rivals take turns on the same sentences, each in a process of its own, so that a change in the machine's
load reaches them all. No sentence is timed twice in one process, since words are remembered.
"""

import argparse
import os
import subprocess
import sys
import threading
import time
import tracemalloc
from collections import Counter
from pathlib import Path
from statistics import median

from measuring import print_table

WARM_UP, TURN = 64, 128  # sentences
STAGES = {
    "the network's encoder": "neural.encoder:LstmEncoder.__call__",
    "the network's heads": "neural.heads:Heads.__call__",
    "opening steps with the chart": "search.openers:ChartOpener.open",
    "opening steps with the network": "search.openers:GuidedOpener.open",
    "the lexicon": "grammar.lexicon:Lexicon.look_up",
    "building forests": "search.first_stage:build_forests",
    "pruning with the grammars": "search.first_stage:FirstStage._refine",
    "k-best lists and their scores": "search.first_stage:FirstStage._best_trees",
    "the lexicalised model": "ranking.lexicalised:HeadModel.columns",
    "sparse features": "ranking.reranker:Reranker.sparse_score",
}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model")
    options.add_argument("text", type=Path, help="one tokenised sentence a line")
    options.add_argument("--older", metavar="FOLDER", help="a checkout of an older version")
    options.add_argument("--spacy", metavar="MODEL", help="such as en_core_web_sm")
    options.add_argument("--serve", choices=("many", "one", "spacy"), help=argparse.SUPPRESS)
    args = options.parse_args()
    sentences = [line.split() for line in args.text.read_text("utf-8").splitlines()]
    if args.serve:
        return serve(args.serve, args.model, sentences)
    rivals = {"parse_many": ("many", args.model, ""), "parse, in a loop": ("one", args.model, "")}
    if args.older:
        rivals |= {f"older {name}": (way, model, args.older) for name, (way, model, _) in rivals.items()}
    if args.spacy:
        rivals["spaCy"] = "spacy", args.spacy, ""
    times = take_turns(rivals, args.text, len(sentences))
    words = sum(map(len, sentences)) / len(sentences)
    print_table(
        [f"Sentences of {words:.0f} words", "ms each", "times as long as parse_many"],
        ([name, ms, ms / times["parse_many"]] for name, ms in times.items()),
    )
    import rerank

    parser = rerank.load(args.model)
    print_table(["Stage", "ms a sentence"], ([name, f"{ms:.3f}"] for name, ms in stages(parser, sentences)))
    rows = [
        ["Two threads over one", threads_gain(parser, sentences)],
        ["kB a kept result", kept(parser, sentences)],
    ]
    print_table(["At n=1", ""], rows)


def serve(way: str, model: str, sentences: list[list[str]]) -> None:
    """Parse the sentences from each place that standard input names, and print the time."""
    if way == "spacy":
        import spacy

        nlp = spacy.load(model, exclude=["ner", "lemmatizer"])
    else:
        import rerank

        parser = rerank.load(model)
    calls = {
        "spacy": lambda some: list(nlp.pipe(spacy.tokens.Doc(nlp.vocab, words) for words in some)),
        "many": lambda some: list(map(str, parser.parse_many(some, jobs=1, n=1))),
        "one": lambda some: [str(parser.parse(tokens)) for tokens in some],
    }
    for line in sys.stdin:
        started = time.perf_counter()
        calls[way](sentences[slice(*map(int, line.split()))])
        print(time.perf_counter() - started, flush=True)


def take_turns(rivals: dict[str, tuple[str, str, str]], text: Path, count: int) -> dict[str, float]:
    processes, seconds = {}, Counter()
    for name, (way, model, path) in rivals.items():
        command = [sys.executable, __file__, model, text, "--serve", way]
        settings = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        processes[name] = subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=settings)
    edges = [0, *range(WARM_UP, count, TURN), count]
    for first, last in zip(edges, edges[1:], strict=False):
        for name, process in processes.items():
            print(first, last, file=process.stdin, flush=True)
            seconds[name] += float(process.stdout.readline()) * (first > 0)
    for process in processes.values():
        process.communicate()
    return {name: total * 1000 / (count - WARM_UP) for name, total in seconds.items()}


def stages(parser, sentences: list[list[str]]) -> list[tuple[str, float]]:
    from contextlib import ExitStack
    from pkgutil import resolve_name
    from unittest.mock import patch

    from rerank.neural.linear import Matrix

    seconds, operations, recur = Counter(), Counter(), resolve_name("rerank.neural.lstm:_recur")

    def timed(name, function):
        def wrapper(*arguments):
            started, outcome = time.perf_counter(), function(*arguments)
            seconds[name] += time.perf_counter() - started
            return outcome

        return wrapper

    def counted(matrix, rows, multiply=Matrix.__call__):
        operations["products"] += matrix.panels.size * len(rows.scales)
        return multiply(matrix, rows)

    def counted_steps(inward, recurrent, *rest):
        operations["products"] += recurrent.panels.size * len(inward)
        return recur(inward, recurrent, *rest)

    list(parser.parse_many(sentences[:WARM_UP], jobs=1, n=1))
    with ExitStack() as stack:
        for name, place in STAGES.items():
            wrapper = timed(name, resolve_name(f"rerank.{place}"))
            stack.enter_context(patch(f"rerank.{place.replace(':', '.')}", wrapper))
        stack.enter_context(patch.object(Matrix, "__call__", counted))
        stack.enter_context(patch("rerank.neural.lstm._recur", counted_steps))
        timed("in all", lambda: list(map(str, parser.parse_many(sentences[WARM_UP:], jobs=1, n=1))))()
    whole = seconds.pop("in all")
    rows = [*seconds.items(), ("the rest", whole - seconds.total()), ("in all", whole)]
    if operations:
        millions = operations["products"] / (len(sentences) - WARM_UP) / 1e6
        peak = peak_products()
        name = f"the network's {millions:.0f} million multiply-adds, at {peak / 1e9:.0f} billion a second"
        rows.append((name, operations["products"] / peak))
    return [(name, total * 1000 / (len(sentences) - WARM_UP)) for name, total in rows]


def peak_products() -> float:
    """Multiply-adds a second, with both factors in the processor's nearest cache."""
    import numpy as np

    from rerank.neural.linear import Matrix, Rows

    matrix = Matrix.of(np.ones((512, 64), np.int8), np.ones(64), np.ones(64))
    rows, times = Rows.of(np.ones((1024, 512), np.float32), np.array([0, 1024], np.int32)), []
    for _ in range(300):
        started = time.perf_counter()
        matrix(rows)
        times.append(time.perf_counter() - started)
    return 1024 * matrix.panels.size / min(times)


def threads_gain(parser, sentences: list[list[str]]) -> float:
    def seconds(jobs: int) -> float:
        started = time.perf_counter()
        list(map(str, parser.parse_many(sentences * 2, jobs=jobs, n=1)))
        return time.perf_counter() - started

    threading.Thread(target=threading.Event().wait, daemon=True).start()  # so no worker is forked
    return median(seconds(1) / seconds(2) for _ in range(3))


def kept(parser, sentences: list[list[str]]) -> float:
    tracemalloc.start()
    results = list(parser.parse_many(sentences, jobs=1, n=1))
    return tracemalloc.get_traced_memory()[0] / 1000 / len(results)


if __name__ == "__main__":
    main()
