"""One function over a stream of batches, in order, wherever it runs best."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, TypeVar

from rerank.parallel.cluster import capacity, shared
from rerank.parallel.forking import can_fork, forked_pool
from rerank.parallel.ordering import executor_for, in_order, read_ahead

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

SENTENCES_A_BATCH = 64
SENTENCES_A_TASK = 256  # on a cluster, where sending a task costs as much as parsing ten sentences
SENTENCES_ALONE = 64  # done before any worker is started


def in_batches(items: Iterable[Item], for_cluster: bool) -> Iterator[list[Item]]:
    remaining, size = iter(items), SENTENCES_A_TASK if for_cluster else SENTENCES_A_BATCH
    return iter(lambda: list(islice(remaining, size)), [])


def map_batches(
    function: Callable[[Any, list[Item]], Outcome],
    model: Any,
    batches: Iterable[list[Item]],
    jobs: int,
    executor: Executor | None,
    may_wait: bool,
) -> Generator[Outcome, None, None]:
    """`function(model, batch)` for each batch. The model is large, so workers get it once.

    If `batches` may wait for input, what is finished comes out meanwhile.
    """
    batches, done = iter(batches), 0
    # A short input is over before workers would have started. A long one loads the kernels for them.
    while executor is None and (jobs == 1 or done < SENTENCES_ALONE):
        if (batch := next(batches, None)) is None:
            return
        done += len(batch)
        yield function(model, batch)
    with _workers(model, jobs, executor) as (pool, sent):
        ahead = 2 * capacity(pool, jobs)
        futures = (pool.submit(function, sent, batch) for batch in batches)
        with closing(read_ahead(futures, ahead) if may_wait else futures) as source:
            yield from (future.result() for future in source) if may_wait else in_order(source, ahead)


@contextmanager
def _workers(model: Any, jobs: int, executor: Executor | None) -> Iterator[tuple[Executor, Any]]:
    """An executor, and what stands for the model in its tasks."""
    if executor is None and can_fork():
        with forked_pool(jobs, model) as workers:
            yield workers
    else:
        with executor_for(jobs, executor) as pool:
            yield pool, shared(pool, model)
