"""The output formats by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

from rerank.base.characters import printable
from rerank.output.conllu import conllu_record
from rerank.output.page import PAGE_END, PAGE_START, html_record
from rerank.output.records import Selection, bllip_record, json_record, pretty_record, ptb_record

if TYPE_CHECKING:
    from rerank.result import Result


@dataclass(frozen=True)
class Writer:
    record: Callable[[Result, int, Selection], str]  # is also given the record's number, from 1
    start: str = ""
    end: str = ""

    def write(self, batches: Iterable[list[Result]], output: IO[str], show: Selection) -> None:
        """Each batch is flushed at once, for whoever waits at the other end of a pipe."""
        number = 1
        for batch in filter(None, batches):
            records = [self.record(result, at, show) for at, result in enumerate(batch, number)]
            output.write((self.start if number == 1 else "") + printable("".join(records)))
            output.flush()
            number += len(batch)
        if number > 1:  # no input gives no output, not an empty page
            output.write(self.end)


WRITERS = {
    "ptb": Writer(ptb_record),
    "json": Writer(json_record),
    "bllip": Writer(bllip_record),
    "conllu": Writer(conllu_record),
    "pretty": Writer(pretty_record),
    "html": Writer(html_record, PAGE_START, PAGE_END),
}
