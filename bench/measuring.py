"""What the benchmarks share: child processes with their cost, timing, and tables."""

import os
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
    """A command's standard output, and its wall time, CPU time and peak memory."""
    started = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    child.stdin.write(text)
    child.stdin.close()
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    cpu = usage.ru_utime + usage.ru_stime
    return output, Cost((time.perf_counter() - started) / 60, cpu / 60, usage.ru_maxrss / 1024)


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
