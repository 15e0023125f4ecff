"""From batches of input to printed records. A worker formats what it has parsed, and sends back only text."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

from rerank.cli.messages import progress_counter, say
from rerank.output.hits import Counting
from rerank.output.records import Selection, document_name
from rerank.output.writers import Record, Writer
from rerank.parallel.batches import map_batches
from rerank.parallel.ordering import job_count
from rerank.parser import Parser
from rerank.result import Result
from rerank.text.sentence import Sentence

Work = Callable[[Any, list[Any]], list[Result]]


class _Printed(NamedTuple):
    records: list[Record]
    fallbacks: list[Sentence]


@dataclass(frozen=True)
class Printing:
    writer: Writer | Counting
    show: Selection
    output: IO[str]
    jobs: int | None = 1
    executor: Executor | None = None

    def run(self, work: Work, parser: Parser | None, batches: Iterable[list[Any]]) -> None:
        """A finished batch is printed even while `batches` is waiting for more input."""
        task = partial(_print_batch, work, self.writer, self.show)
        printed = map_batches(task, parser, _numbered(batches), job_count(self.jobs), self.executor, True)
        with closing(printed):  # stops the workers before the executor goes
            self.writer.write(self._records(printed), self.output)

    def _records(self, printed: Iterable[_Printed]) -> Iterator[list[Record]]:
        """After the last, say how many trees were not from a full search."""
        count, first = 0, None
        with progress_counter(not self.output.isatty()) as advance:
            for records, fallbacks in printed:
                count, first = count + len(fallbacks), first or next(iter(fallbacks), None)
                yield records
                advance(len(records))
        if first:
            place = f"sentence {first.number} of {document_name(first)}"
            opening = repr(" ".join(first.tokens[:6])[:50])
            counted = (
                "1 sentence has a flat fallback tree: it"
                if count == 1
                else f"{count:,} sentences have flat fallback trees: the first"
            )
            say(f"{counted} is {place}, which begins {opening}")


def _numbered(batches: Iterable[list[Any]]) -> Iterator[list[tuple[int, Any]]]:
    count = 0
    for batch in filter(None, batches):
        yield list(enumerate(batch, count + 1))
        count += len(batch)


def _print_batch(
    work: Work,
    writer: Writer | Counting,
    show: Selection,
    parser: Parser | None,
    batch: list[tuple[int, Any]],
) -> _Printed:
    results = work(parser, [item for _, item in batch])
    fallbacks = [result.sentence for result in results if result.status == "fallback"]
    return _Printed(writer.records(results, show, batch[0][0]), fallbacks)
