"""The output formats by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, NamedTuple

from rerank.base.characters import printable
from rerank.output.conllu import conllu_heading, conllu_record
from rerank.output.page import FEWEST_PARSES, PAGE_END, PAGE_START, html_record
from rerank.output.records import Selection, bllip_record, json_record, pretty_record, ptb_record
from rerank.output.table import COLUMNS, csv_header, csv_record
from rerank.text.sentence import Sentence

if TYPE_CHECKING:
    from rerank.result import Result


class Record(NamedTuple):
    text: str
    heading: str  # goes before it, if it is the first of its document that has any text
    starts_document: bool


@dataclass(frozen=True)
class Writer:
    record: Callable[[Result, int, Selection], str]  # is also given the record's number, from 1
    start: str = ""
    end: str = ""
    heading: Callable[[Sentence], str] | None = None  # of each document that has a name
    always_starts: bool = False  # otherwise no input gives no output, and not an empty page
    fewest_parses: int = 1  # that a result must keep for it, whatever the selection

    def records(self, results: Sequence[Result], show: Selection, first_number: int = 1) -> list[Record]:
        records = []
        for number, result in enumerate(results, first_number):
            sentence = result.sentence
            heading = self.heading(sentence) if self.heading and (sentence.file or sentence.line) else ""
            text = printable(self.record(result, number, show))
            records.append(Record(text, heading and printable(heading), sentence.number == 1))
        return records

    def write(self, batches: Iterable[list[Record]], output: IO[str]) -> None:
        """Each batch is flushed at once, for whoever waits at the other end of a pipe."""
        has_started = is_headed = False
        for batch in filter(None, batches):
            parts, has_started = [] if has_started else [self.start], True
            for text, heading, starts_document in batch:
                is_headed = is_headed and not starts_document
                parts.append(heading + text if text and not is_headed else text)
                is_headed = is_headed or bool(text and heading)
            output.write("".join(parts))
            output.flush()
        output.write(self.end if has_started else self.start * self.always_starts)


WRITERS = {
    "ptb": Writer(ptb_record),
    "json": Writer(json_record),
    "bllip": Writer(bllip_record),
    "conllu": Writer(conllu_record, heading=conllu_heading),
    "csv": Writer(csv_record, csv_header(COLUMNS), always_starts=True),
    "pretty": Writer(pretty_record),
    "html": Writer(html_record, PAGE_START, PAGE_END, fewest_parses=FEWEST_PARSES),
}
