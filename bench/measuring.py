"""What the benchmarks share: child processes with their cost, timing, and tables."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

TIMED_STRIDE = 7  # every seventh sentence is timed, since BLLIP needs minutes for all of them


class Cost(NamedTuple):
    minutes: float
    cpu_minutes: float
    megabytes: float


def run(command: Sequence[Any], text: str = "") -> tuple[str, Cost]:
    """A command's standard output, and its wall time, CPU time and peak memory.

    A child's peak memory starts from its parent's, so this file, run afresh, stands between the two.
    """
    launcher = [sys.executable, __file__, *map(str, command)]
    output = subprocess.run(launcher, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    output, _, cost = output.rstrip("\n").rpartition("\n")
    return output, Cost(*map(float, cost.split()))


def _launch(command: list[str]) -> None:
    started = time.perf_counter()
    subprocess.run(command, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        (time.perf_counter() - started) / 60, (usage.ru_utime + usage.ru_stime) / 60, usage.ru_maxrss / 1024
    )


def milliseconds_each(function: Callable[[Any], Any], inputs: Sequence[Any]) -> float:
    """One pass, so that no cache of words has seen the inputs. The caller warms up on others."""
    started = time.perf_counter()
    for value in inputs:
        function(value)
    return (time.perf_counter() - started) * 1000 / len(inputs)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    def cell(value: Any) -> str:
        return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)

    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


if __name__ == "__main__":
    _launch(sys.argv[1:])
