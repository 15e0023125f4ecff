"""Worker processes that inherit a large value, for work with too much Python in it for threads to share."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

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
    return (
        sys.platform == "linux"
        and len(threads) == 1
        and not multiprocessing.current_process().daemon
        and os.access("/dev/shm", os.W_OK)  # for the pool's semaphores
    )


@contextmanager
def forked_pool(jobs: int, value: Any) -> Iterator[tuple[Executor, Any]]:
    """The pool, and what to pass to its tasks in place of `value`, whose memory the workers share."""
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (value,))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # about BLAS's threads, which survive a fork
            pool.submit(int).result()  # forks now, before the caller starts any thread
        yield pool, _Inherited()
        pool.shutdown()  # its threads end, so that the next call may fork too
    except BrokenProcessPool:
        raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _start_worker(value: Any) -> None:
    global _inherited
    _inherited = value
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
