"""Phrases as rows of CSV, for spreadsheets and data frames."""

from __future__ import annotations

import csv
import io
from typing import TYPE_CHECKING

from rerank.output.records import Selection

if TYPE_CHECKING:
    from rerank.result import Result

COLUMNS = ("record", "file", "line", "sentence", "label", "start", "end", "text", "confidence")
HEADER = "\ufeff" + ",".join(COLUMNS) + "\n"  # without the mark, Excel does not read the file as UTF-8
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def csv_record(result: Result, number: int, show: Selection) -> str:
    sentence, rows = result.sentence, io.StringIO()
    source = number, _as_text(sentence.file or ""), sentence.line, sentence.number or number
    csv.writer(rows, lineterminator="\n").writerows(
        (*source, _as_text(label), *offsets, _as_text(sentence.between(*offsets)), round(confidence, 4))
        for label, _, _, offsets, confidence in result.constituents(show.fuse)
    )
    return rows.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would work out a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA) else cell
