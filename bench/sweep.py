"""Time everything that users call, with its peak memory, at three sizes; then check the speed targets.

python bench/sweep.py MODEL TEXT [--size 100] [--only commands api targets]

TEXT has one tokenised sentence a line. Whatever needs trees gets the model's own parses of it.
Times are wall-clock, so use a quiet machine. Needs Linux; the last target needs the `cluster` extra.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, chdir, contextmanager
from importlib.util import find_spec
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

import rerank  # imports nothing yet, which matters: a child's peak memory starts from its parent's

PARTS = ("commands", "api", "targets")
# A word in braces is a file. A command's output is kept under its name, for the commands after it.
COMMANDS = {
    "gold": "parse --input tokens {lines}",
    "lines": "parse --input lines {lines}",
    "text": "parse --input text {text}",
    "tagged": "parse --input tagged {tagged}",
    "sgml": "parse --input sgml {sgml}",
    "json": "parse --input tokens --format json -n 50 {lines}",
    "bllip": "parse --input tokens --format bllip -n 50 {lines}",
    "conllu": "parse --input tokens --format conllu {lines}",
    "search": "search NP<PP --input tokens {lines}",
    "pretty": "parse --input tokens --format pretty {lines}",
    "html": "parse --input tokens --format html {lines}",
    "fused": "parse --input tokens --fuse {lines}",
    "test": "parse --input tokens --first-stage {lines}",
    "explain": "explain --input tokens {lines}",
    "pick": "pick {bllip.out}",
    "eval": "eval {gold.out} {test.out}",
    "evalb": "eval {gold.out} {test.out} --evalb {prm}",
    "against": "eval {gold.out} {test.out} --against {fused.out}",
    "oracle": "oracle {gold.out} {json.out}",
    "train": "train {gold.out} --preset pcfg -o {model}",
    "info": "info",
}
WITHOUT_MODEL = ("eval", "oracle", "train")
SLOW = ("explain",)  # run at a tenth of the size
CALLS = {
    "parse, in a loop": lambda parser, data: (parser.parse(tokens) for tokens in data.tokens),
    "parse(...).tree": lambda parser, data: (parser.parse(tokens).tree for tokens in data.tokens),
    "parse(spans=...)": lambda parser, data: (
        parser.parse(t, spans=[(0, len(t), None)]) for t in data.tokens
    ),
    "parse_many": lambda parser, data: parser.parse_many(data.tokens),
    "parse_text": lambda parser, data: parser.parse_text(data.text),
    "features, 5 trees": lambda parser, data: map(parser.features, data.lists),
    "rerank, 5 trees": lambda parser, data: map(parser.rerank, data.lists),
    "evaluate": lambda _, data: [rerank.evaluate(data.gold, [trees[-1] for trees in data.lists])],
    "oracle, 5 trees": lambda _, data: rerank.oracle(data.gold, data.lists),
}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Data(NamedTuple):
    tokens: list[list[str]]
    text: str
    gold: list[str]
    lists: list[list[str]]


def run(arguments: list[str], output: str = os.devnull, cold: bool = False) -> Cost:
    """One `rerank` command in a new process; a run that had to compile kernels is repeated."""
    command = [str(Path(sys.executable).with_name("rerank")), *arguments]
    environment = os.environ | ({"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=Path.cwd())} if cold else {})
    for _ in range(1 if cold else 2):
        with open(output, "w") as results, open("messages", "w") as messages:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=results, stderr=messages, env=environment)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            cost = Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
        said = Path("messages").read_text()
        if process.returncode:
            sys.exit(f"rerank {' '.join(arguments)} failed:\n{said}")
        if "compiling" not in said:
            break
    return cost


def read(name: str) -> list[str]:
    return Path(name).read_text("utf-8").removesuffix("\n").split("\n")


def write(name: str, lines: list[str]) -> str:
    Path(name).write_text("".join(line + "\n" for line in lines), "utf-8")
    return name


def write_inputs(model: str, lines: list[str]) -> None:
    """Each file's name starts with its number of sentences."""
    write("all.lines", lines)
    run(["parse", "-m", model, "--input", "tokens", "-n", "5", "all.lines"], "all.lists")
    lists = [block.split("\n") for block in Path("all.lists").read_text("utf-8").strip().split("\n\n")]
    tagged = [
        " ".join(f"{word}/{tag}" for tag, word in re.findall(r"\(([^ ()]+) ([^ ()]+) ?\)", trees[0]))
        for trees in lists
    ]
    for size in {1, *(max(1, len(lines) // share) for share in (1, 10, 100))}:
        write(f"{size}.lines", lines[:size])
        write(f"{size}.text", [" ".join(lines[at : min(at + 5, size)]) + "\n" for at in range(0, size, 5)])
        write(f"{size}.sgml", [f"<s> {line} </s>" for line in lines[:size]])
        write(f"{size}.tagged", tagged[:size])
        write(f"{size}.lists", [json.dumps(trees) for trees in lists[:size]])
        write(f"{size}.prm", ["LABELED 1", "DELETE_LABEL TOP"])


def print_heading(title: str, size: int) -> None:
    print(f"\n| {title} | 1 sentence | {size} | {10 * size} | Sentences a second |\n|---|---|---|---|---|")


def print_row(name: str, costs: dict[int, Cost], sizes: list[int]) -> None:
    """The rate comes from the two larger sizes, and so leaves start-up aside; blank if lost in it."""
    cells = [f"{costs[n].seconds:.3g} s, {costs[n].megabytes:.0f} MB" if n in costs else "" for n in sizes]
    extra = costs[sizes[2]].seconds - costs[sizes[1]].seconds if sizes[2] in costs else 0
    rate = f"{(sizes[2] - sizes[1]) / extra:,.0f}" if extra > 0.2 * costs[max(costs)].seconds else ""
    print("|", " | ".join([name, *cells, rate]), "|", flush=True)


def sweep_commands(model: str, size: int) -> None:
    print_heading("Command", size)
    for name, command in COMMANDS.items():
        sizes = [1, size // 10, size] if name in SLOW else [1, size, 10 * size]
        costs = {}
        for n in {"info": sizes[:1], "train": sizes[1:]}.get(name, dict.fromkeys(sizes)):
            arguments = re.sub(r"\{(.*?)\}", rf"{n}.\1", command).split()
            arguments += [] if arguments[0] in WITHOUT_MODEL else ["-m", model]
            costs[n] = run(arguments, f"{n}.{name}.out")
        shown = re.sub(r" \{.*?\}", "", command).removesuffix(" -o")
        print_row(f"`{shown}`" + ", a tenth of the sentences" * (name in SLOW), costs, sizes)


def time_call(model: str, name: str, sizes: list[int]) -> dict[int, Cost]:
    parser, costs = rerank.load(model), {}
    for size in [sizes[1], *sizes]:  # the first round loads the kernels
        lists = [json.loads(line) for line in read(f"{size}.lists")]
        tokens = [line.split(" ") for line in read(f"{size}.lines")]
        data = Data(tokens, "\n".join(read(f"{size}.text")), [trees[0] for trees in lists], lists)
        start = time.perf_counter()
        deque(CALLS[name](parser, data), 0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        costs[size] = Cost(time.perf_counter() - start, peak)
    return costs


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def sweep_api(model: str, size: int) -> None:
    print_heading("Call", size)
    sizes = [1, size, 10 * size]
    for name in CALLS:
        print_row(name, in_new_process(time_call, model, name, sizes), sizes)


@contextmanager
def two_workers() -> Iterator[str]:
    """The address of a local Dask cluster."""
    with ExitStack() as stack:

        def start(*arguments: str) -> subprocess.Popen:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        for _ in range(2):
            start("worker", "--scheduler-file", "scheduler.json", "--nthreads", "1")
        while not Path("scheduler.json").exists() or not Path("scheduler.json").stat().st_size:
            if scheduler.poll() is not None:
                sys.exit("the Dask scheduler did not start")
            time.sleep(0.1)
        yield json.loads(Path("scheduler.json").read_text())["address"]


def check_targets(model: str, lines: list[str]) -> None:
    def report(what: str, measured: str, target: str) -> None:
        print(f"| {what} | {measured} | {target} |", flush=True)

    def speed_up(cost: Cost, start_up: float, base: Cost, output: str) -> str:
        if read(output) != read("j1.out"):
            sys.exit(f"{output} differs from the output of -j 1")
        aside = (base.seconds - warm) / (cost.seconds - start_up)
        return f"{base.seconds / cost.seconds:.2f} times; {aside:.2f} with start-up aside"

    print(f"\n| What ({len(lines):,} sentences) | Measured | Target |\n|---|---|---|")
    first = ["parse", "-m", model, write("one", ["I ate pizza with cheese."])]
    report("First parse after installing", f"{run(first, cold=True).seconds:.1f} s", "30 s")
    warm = median(run(first).seconds for _ in range(3))
    report("One sentence from the shell", f"{warm:.2f} s", "1.5 s")
    report("`--help`", f"{median(run(['--help']).seconds for _ in range(3)):.2f} s", "0.2 s")

    # The longest sentence sets the size of the chart, so both inputs have it.
    whole, tenth = write("whole", lines), write("tenth", [*lines[::10][1:], max(lines, key=len)])
    parse = ["parse", "-m", model, "--input", "tokens"]
    one, two = (run([*parse, whole, "-j", jobs], f"j{jobs}.out") for jobs in "12")
    report("`-j 2` over `-j 1`", speed_up(two, warm, one, "j2.out"), "1.7 times")
    small = run([*parse, tenth, "-j", "2"]).megabytes
    growth = f"{two.megabytes / small - 1:+.0%} ({small:.0f} to {two.megabytes:.0f} MB)"
    report("Peak memory at ten times the input", growth, "within 15%")

    if find_spec("distributed"):
        with two_workers() as address:
            for _ in range(2):  # both workers join, and load their kernels
                run([*parse, tenth, "--scheduler", address])
            start_up = run([*first, "--scheduler", address]).seconds
            dask = run([*parse, whole, "--scheduler", address], "dask.out")
        report("Two local Dask workers over `-j 2`", speed_up(dask, start_up, two, "dask.out"), "0.8 times")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("model", metavar="MODEL")
    arguments.add_argument("text", metavar="TEXT")
    arguments.add_argument("--size", type=int, default=100, help="sentences in a usual input; 10 or more")
    arguments.add_argument("--corpus", type=int, default=4000, help="sentences for the targets")
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = arguments.parse_args()
    if min(args.size, args.corpus) < 10:
        arguments.error("--size and --corpus must be 10 or more")
    model = os.path.abspath(args.model) if os.path.exists(args.model) else args.model
    lines = [" ".join(line.split()) for line in read(args.text) if line.strip()]
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if "targets" in args.only:
            check_targets(model, list(islice(cycle(lines), args.corpus)))
        if {"commands", "api"} & set(args.only):
            write_inputs(model, list(islice(cycle(lines), 10 * args.size)))
        if "commands" in args.only:
            sweep_commands(model, args.size)
        if "api" in args.only:
            sweep_api(model, args.size)


if __name__ == "__main__":
    main()
