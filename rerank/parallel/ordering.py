"""Ordered, bounded parallel work on any `concurrent.futures.Executor`."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from numbers import Integral
from queue import Empty, Queue
from typing import Any, TypeVar

from rerank.base.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def job_count(jobs: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    if jobs is not None:
        if not isinstance(jobs, Integral) or jobs < 1:
            raise InputError(f"the number of jobs must be 1 or more, not {jobs!r}")
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def executor_for(jobs: int, executor: Executor | None) -> Iterator[Executor]:
    """The caller's executor, or else threads. Leaving does not wait for work that nobody wants any more."""
    if executor is not None:
        yield executor
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def ordered_map(
    executor: Executor, function: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Generator[Outcome, None, None]:
    """Like `executor.map`, but with at most `ahead` items under way, so that memory stays bounded."""
    return in_order((executor.submit(function, item) for item in items), ahead)


def in_order(futures: Iterable[Future[Outcome]], ahead: int) -> Generator[Outcome, None, None]:
    """The results of futures that are made as they are needed, at most `ahead` at a time."""
    pending: deque[Future[Outcome]] = deque()
    try:
        for future in futures:
            pending.append(future)
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def read_ahead(items: Iterable[Item], ahead: int) -> Generator[Item, None, None]:
    """Run an iterator in a thread of its own, so that its waiting holds up nothing that is ready."""
    queue: Queue[tuple[bool, Any]] = Queue(ahead)
    abandoned = threading.Event()

    def feed() -> None:
        try:
            for item in items:
                queue.put((True, item))
                if abandoned.is_set():
                    return
            queue.put((False, None))
        except BaseException as error:
            queue.put((False, error))

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (message := queue.get())[0]:
            yield message[1]
        if message[1] is not None:
            raise message[1]
    finally:
        abandoned.set()
        with suppress(Empty):
            queue.get_nowait()  # frees a feeder that is waiting for room
