"""Running on a Dask cluster."""

from concurrent.futures import Executor
from typing import Any


def shared(executor: Executor, value: Any) -> Any:
    """What to pass to `executor.submit` in place of a large value that many tasks need."""
    return value


def capacity(executor: Executor, jobs: int) -> int:
    """How many tasks the executor can run at once."""
    return jobs
