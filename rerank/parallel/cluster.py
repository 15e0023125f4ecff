"""Running on a Dask cluster. Dask is imported only when it is in use; other executors pass through."""

import ctypes
import logging
import operator
import os
import pickle
import platform
import sys
import warnings
import weakref
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from rerank.base.errors import InputError

SCHEDULER_WAIT = 3.0  # seconds
WORKER_WAIT = 15.0
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h

_sent: dict[tuple[str, int], Any] = {}  # (client, id of a living value) -> its future


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    """The executor of the cluster at `address`. A fault of the cluster is an `InputError` of one line."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a cluster needs Dask: install rerank with its `cluster` extra") from None

    with _quiet_dask():
        try:
            # A client keeps its timeout for good, and a long run needs more patience than a first call.
            Client(address, timeout=SCHEDULER_WAIT, set_as_default=False).close()
            client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            cause = "no Dask scheduler answers there" if isinstance(error, OSError) else "not a Dask address"
            raise InputError(f"{address}: {cause} (`dask scheduler` prints the address to use)") from None
        try:
            _check_workers(client, address)
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise InputError(f"{address}: the same task killed several workers; see their logs") from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(f"{address}: the scheduler has stopped, or has cancelled the work") from None
        finally:
            client.close()


def shared(executor: Executor, value: Any) -> Any:
    """What to pass to `executor.submit` in place of a large, unchanging value that many tasks need.

    On Dask it is a task that unpickles the value. A worker fetches the outcome once, and the scheduler can
    run the task again if every worker that has it dies, which it cannot do for scattered data.
    """
    client = _client_of(executor)
    if client is None:
        return value
    import cloudpickle  # unlike pickle, it carries feature functions from a script or a notebook

    key = client.id, id(value)
    if key not in _sent or _sent[key].status not in ("pending", "finished"):
        _keep_freed_memory(client)
        weakref.finalize(value, _sent.pop, key, None)
        with warnings.catch_warnings():
            _allow_large_tasks()
            _sent[key] = client.submit(pickle.loads, cloudpickle.dumps(_InFull(value)), pure=False)
    return _sent[key]


class _InFull:
    """Pickles the parts of a value that would otherwise only name its file."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr(self._value, "in_full", None) or (operator.getitem, ([self._value], 0))


def capacity(executor: Executor, jobs: int) -> int:
    """How many tasks keep the executor busy. On a cluster, one travels while another runs."""
    client = _client_of(executor)
    return jobs if client is None else 2 * (sum(client.nthreads().values()) or jobs)


def _client_of(executor: Executor) -> Any:
    dask = sys.modules.get("distributed.cfexecutor")
    return executor._client if dask and isinstance(executor, dask.ClientExecutor) else None


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT)
    except TimeoutError:
        raise InputError(f"{address}: the scheduler has no workers; run `dask worker {address}`") from None
    ours = version("rerank")
    for worker, theirs in client.run(version, "rerank", on_error="return").items():
        if isinstance(theirs, str | PackageNotFoundError) and theirs != ours:
            found = f"rerank {theirs}" if isinstance(theirs, str) else "no rerank"
            raise InputError(f"{address}: the worker at {worker} has {found}, and needs rerank {ours}")


def _keep_freed_memory(client: Any) -> None:
    """`dask worker` has glibc return memory at once, so that every chart would fault its pages in anew."""
    from distributed import WorkerPlugin

    class KeepFreedMemory(WorkerPlugin):
        def setup(self, worker: Any) -> None:
            if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
                # The values up to which glibc raises them itself, where it is left alone.
                ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
                ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 << 20)

    client.register_plugin(KeepFreedMemory(), name="rerank")


def _allow_large_tasks() -> None:
    warnings.filterwarnings("ignore", "Sending large graph")


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs tracebacks both for faults that it mends and for those that `connect` reports."""
    loggers = [
        logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado.application")
    ]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings():
            _allow_large_tasks()
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
