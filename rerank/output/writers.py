"""The output formats by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

from rerank.base.characters import printable
from rerank.output.conllu import conllu_heading, conllu_record
from rerank.output.page import PAGE_END, PAGE_START, html_record
from rerank.output.records import Selection, bllip_record, json_record, pretty_record, ptb_record
from rerank.output.table import HEADER, csv_record
from rerank.text.sentence import Sentence

if TYPE_CHECKING:
    from rerank.result import Result


@dataclass(frozen=True)
class Writer:
    record: Callable[[Result, int, Selection], str]  # is also given the record's number, from 1
    start: str = ""
    end: str = ""
    heading: Callable[[Sentence], str] | None = None  # of each document that has a name
    always_starts: bool = False  # otherwise no input gives no output, and not an empty page

    def write(self, batches: Iterable[list[Result]], output: IO[str], show: Selection) -> None:
        """Each batch is flushed at once, for whoever waits at the other end of a pipe."""
        number, is_headed = 0, False
        for batch in filter(None, batches):
            parts = [] if number else [self.start]
            for result in batch:
                number, sentence = number + 1, result.sentence
                record, is_headed = self.record(result, number, show), is_headed and sentence.number != 1
                if self.heading and record and not is_headed and (sentence.file or sentence.line):
                    record, is_headed = self.heading(sentence) + record, True
                parts.append(record)
            output.write(printable("".join(parts)))
            output.flush()
        output.write(self.end if number else self.start * self.always_starts)


WRITERS = {
    "ptb": Writer(ptb_record),
    "json": Writer(json_record),
    "bllip": Writer(bllip_record),
    "conllu": Writer(conllu_record, heading=conllu_heading),
    "csv": Writer(csv_record, HEADER, always_starts=True),
    "pretty": Writer(pretty_record),
    "html": Writer(html_record, PAGE_START, PAGE_END),
}
