"""The evalb program's report, byte for byte."""

from collections.abc import Iterable, Sequence
from typing import TextIO

from rerank.base.characters import printable
from rerank.scoring.evalb import ERROR, SKIPPED, VALID, Row, UnequalFiles
from rerank.scoring.evalb_parameters import Parameters
from rerank.scoring.scores import percent

_RULE = "=" * 76 + "\n"
_HEADER = (
    "  Sent.                        Matched  Bracket   Cross        Correct Tag\n"
    " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy\n"
)


def write_report(rows: Iterable[Row], parameters: Parameters, out: TextIO, messages: TextIO) -> int:
    """Return evalb's exit status: 1, and no summary, once MAX_ERROR + 1 errors have been let through."""
    seen: list[Row] = []
    errors = 0

    def is_one_too_many(error: str) -> bool:
        nonlocal errors
        errors += 1
        messages.write(f"{len(seen) + 1} : {printable(error)}\n")
        return errors > parameters.max_error + 1

    gave_up = False
    try:
        for row in rows:
            if gave_up := any(map(is_one_too_many, row.errors)):
                break
            seen.append(row)
    except UnequalFiles as error:
        gave_up = is_one_too_many(str(error))
    out.write(_HEADER + _RULE + "".join(_row(number, row) for number, row in enumerate(seen, 1)))
    if gave_up:
        return 1
    short = [row for row in seen if row.length <= parameters.cutoff]
    out.write(f"{_RULE}{_totals(seen)}=== Summary ===\n")
    out.write(f"\n-- All --\n{_summary(seen)}\n-- len<={parameters.cutoff} --\n{_summary(short)}")
    return 0


def _sum(rows: Sequence[Row]) -> Row:
    """Rows that are not valid hold zeros."""
    return Row(0, VALID, (), *map(sum, list(zip(*rows, strict=True))[3:]))


def _row(number: int, row: Row) -> str:
    return (
        f"{number:4}  {row.length:3}    {row.status}  {percent(row.matched, row.gold):6.2f} "
        f"{percent(row.matched, row.test):6.2f}   {row.matched:3}    {row.gold:3}  {row.test:3}    "
        f"{row.crossing:3}   {row.words:4}  {row.correct_tags:4}   "
        f"{percent(row.correct_tags, row.words):6.2f}\n"
    )


def _totals(rows: Sequence[Row]) -> str:
    total = _sum(rows)
    brackets = (
        f"{'':16}{percent(total.matched, total.gold):6.2f} {percent(total.matched, total.test):6.2f} "
        f"{total.matched:6} {total.gold:5} {total.test:5}  {total.crossing:5}"
    )
    tags = f"  {total.words:5} {total.correct_tags:5}   {percent(total.correct_tags, total.words):6.2f}\n"
    return (brackets if total.gold and total.test else "") + tags


def _summary(rows: Sequence[Row]) -> str:
    valid, total = [row for row in rows if row.status == VALID], _sum(rows)
    recall, precision = percent(total.matched, total.gold), percent(total.matched, total.test)
    values = {
        "Number of sentence": len(rows),
        "Number of Error sentence": sum(row.status == ERROR for row in rows),
        "Number of Skip  sentence": sum(row.status == SKIPPED for row in rows),
        "Number of Valid sentence": len(valid),
        "Bracketing Recall": recall,
        "Bracketing Precision": precision,
        "Bracketing FMeasure": 2 * precision * recall / (precision + recall) if total.matched else "-nan",
        "Complete match": percent(sum(row.matched == row.gold == row.test for row in valid), len(valid)),
        "Average crossing": total.crossing / max(len(valid), 1),
        "No crossing": percent(sum(row.crossing == 0 for row in valid), len(valid)),
        "2 or less crossing": percent(sum(row.crossing <= 2 for row in valid), len(valid)),
        "Tagging accuracy": percent(total.correct_tags, total.words),
    }
    return "".join(
        f"{name:26}= {value:{'6.2f' if isinstance(value, float) else '>6'}}\n"
        for name, value in values.items()
    )
