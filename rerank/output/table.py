"""Phrases as rows of CSV, for spreadsheets and data frames."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rerank.output.records import Selection

if TYPE_CHECKING:
    from rerank.phrase import Phrase
    from rerank.result import Result

COLUMNS = ("record", "file", "line", "sentence", "label", "start", "end", "text", "confidence")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def csv_header(columns: Iterable[str]) -> str:
    return "\ufeff" + ",".join(columns) + "\n"  # without the mark, Excel does not read the file as UTF-8


def phrase_row(result: Result, number: int, show: Selection, phrase: Phrase) -> dict[str, Any]:
    sentence, confidence = (
        result.sentence,
        None if math.isnan(phrase.confidence) else round(phrase.confidence, 4),
    )
    source = number, sentence.file, sentence.line, sentence.number or number
    return dict(
        zip(COLUMNS, (*source, show.label(phrase), *phrase.offsets, phrase.text, confidence), strict=True)
    )


def csv_record(result: Result, number: int, show: Selection) -> str:
    return as_csv(
        phrase_row(result, number, show, phrase).values() for phrase in result.constituents(show.fuse)
    )


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: Any) -> Any:
    """A spreadsheet would work out a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell
