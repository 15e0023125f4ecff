"""What `rerank search` prints: a record for each hit, or a count for each file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

from rerank.base.characters import printable
from rerank.output.records import Selection, document_name, json_line
from rerank.output.table import COLUMNS, as_csv, csv_header, phrase_row
from rerank.output.writers import Writer

if TYPE_CHECKING:
    from rerank.phrase import Phrase
    from rerank.result import Result

COUNT_COLUMNS = ("file", "sentences", "hits")


@dataclass(frozen=True)
class Search:
    pattern: str
    layout: str  # text, json or csv

    def hits(self, result: Result, show: Selection) -> list[Phrase]:
        return result.search(self.pattern, show.functions, show.root)

    def record(self, result: Result, number: int, show: Selection) -> str:
        hits = self.hits(result, show)
        rows = [phrase_row(result, number, show, hit) for hit in hits]
        if self.layout == "csv":
            return as_csv(row.values() for row in rows)
        if self.layout == "json":
            return "".join(
                json_line(row | {"words": hit.tokens}) for row, hit in zip(rows, hits, strict=True)
            )
        line = "{name}:{sentence}:{start}-{end}\t{label}\t{words}\n"
        name = document_name(result.sentence)
        return "".join(line.format(name=name, words=" ".join(row["text"].split()), **row) for row in rows)

    @property
    def writer(self) -> Writer:
        return Writer(self.record, csv_header(COLUMNS) if self.layout == "csv" else "", always_starts=True)


@dataclass(frozen=True)
class Counting:
    """Takes the place of a `Writer`."""

    search: Search

    def records(self, results: Sequence[Result], show: Selection, first_number: int) -> list[Any]:
        return [
            (each.sentence.file, bool(each.tokens), len(self.search.hits(each, show))) for each in results
        ]

    def write(self, batches: Iterable[list[Any]], output: IO[str]) -> None:
        sentences, hits = Counter[str | None](), Counter[str | None]()
        for batch in batches:
            for file, is_sentence, count in batch:
                sentences[file], hits[file] = sentences[file] + is_sentence, hits[file] + count
        rows = [(file, sentences[file], hits[file]) for file in sentences]
        if self.search.layout == "csv":
            text = csv_header(COUNT_COLUMNS) + as_csv(rows)
        elif self.search.layout == "json":
            text = "".join(json_line(dict(zip(COUNT_COLUMNS, row, strict=True))) for row in rows)
        else:
            text = "".join(
                f"{' '.join((file or '<stdin>').splitlines())}\t{count}\n" for file, _, count in rows
            )
        output.write(printable(text))
