"""Worker processes that inherit a large value, for work with too much Python in it for threads to share."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NoReturn

_inherited: Any = None  # set in workers only


class _Inherited:
    """Sent in place of the value, and unpickled as the worker's own copy of it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _own_copy, ()


def _own_copy() -> Any:
    return _inherited


def can_fork() -> bool:
    """Another thread might hold a lock that the child would wait on for ever. tqdm's holds none of ours."""
    threads = [thread for thread in threading.enumerate() if not type(thread).__module__.startswith("tqdm")]
    return sys.platform == "linux" and len(threads) == 1 and not multiprocessing.current_process().daemon


class _Pool(ThreadPoolExecutor):
    """Its threads pass tasks to workers. Each worker has a pipe of its own, which closes when it dies."""

    def __init__(self, pipes: list[Connection]) -> None:
        super().__init__(len(pipes))
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for pipe in pipes:
            self._idle.put(pipe)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._call, (function, arguments, keywords))

    def _call(self, task: tuple[Any, ...]) -> Any:
        pipe = self._idle.get()
        try:
            pipe.send(task)
            outcome, error = pipe.recv()
        except (EOFError, OSError):
            raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None
        finally:
            self._idle.put(pipe)
        if error is not None:
            raise error
        return outcome


@contextmanager
def forked_pool(jobs: int, value: Any) -> Iterator[tuple[Executor, Any]]:
    """The pool, and what to pass to its tasks in place of `value`, whose memory the workers share."""
    pipes: list[Connection] = []
    workers, pool = [], None
    try:
        for _ in range(jobs):
            ours, theirs = multiprocessing.Pipe()
            pipes.append(ours)
            worker = multiprocessing.get_context("fork").Process(
                target=_serve, args=(value, theirs, pipes), daemon=True
            )
            with theirs, warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # about BLAS's threads, which survive
                worker.start()
            workers.append(worker)
        yield (pool := _Pool(pipes)), _Inherited()
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
        if pool:
            pool.shutdown(cancel_futures=True)  # its threads end, so that the next call may fork too
        for pipe in pipes:
            pipe.close()


def _serve(value: Any, pipe: Connection, parents_pipes: list[Connection]) -> NoReturn:
    global _inherited
    _inherited = value
    for end in parents_pipes:  # so that the parent's death closes them
        end.close()
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):  # the terminal's signals are for the parent
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        while True:
            function, arguments, keywords = pipe.recv()
            try:
                answer: tuple[Any, Exception | None] = function(*arguments, **keywords), None
            except Exception as error:
                answer = None, error
            pipe.send(answer)
    finally:
        os._exit(1)
