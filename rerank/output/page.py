"""Results as one self-contained web page, or as a notebook cell."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rerank.output.drawing import draw, escape
from rerank.output.explanation import brackets_not_in, deciding_features, rows_not_in
from rerank.output.records import Selection, record_title

if TYPE_CHECKING:
    from rerank.result import Parse, Result

FEWEST_PARSES = 3

_STYLE = """<style>
.rerank { font: 15px/1.45 system-ui, sans-serif; color: #1f2937; background: #fff; padding: .5em 1em 1em;
  border-bottom: 1px solid #e5e7eb; overflow-wrap: anywhere; }
.rerank h2 { font-size: 1.1em; font-weight: 600; margin: .5em 0 .2em; }
.rerank h2 span, .rerank p { color: #6b7280; font-weight: normal; margin: 0 .3em 0 0; }
.rerank .tree { overflow-x: auto; margin: .6em 0; }
.rerank summary { cursor: pointer; margin: .3em 0; }
.rerank mark { background: #fef3c7; color: inherit; border-radius: 3px; padding: 0 .2em; }
.rerank td { padding: 0 .5em; vertical-align: top; text-align: left; }
.rerank td:first-child { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
</style>
"""
PAGE_START = f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Parses</title>
{_STYLE}</head>
<body style="margin: 0">
"""
PAGE_END = "</body>\n</html>\n"


def notebook_cell(result: Result) -> str:
    return _STYLE + _section(result, "", Selection())


def html_record(result: Result, number: int, show: Selection) -> str:
    return _section(result, f"<span>{escape(record_title(result, number))}</span> ", show)


def _section(result: Result, title: str, show: Selection) -> str:
    parses = show.parses(result, FEWEST_PARSES)
    parts = [f'<section class="rerank">\n<h2>{title}{escape(" ".join(result.tokens))}</h2>']
    if not parses:
        return parts[0] + "\n<p>Empty.</p>\n</section>\n"
    first, *others = parses
    name = "Fused tree" if show.fuse else "Winner"
    note = " This is a fallback tree, not from a full search." if result.status == "fallback" else ""
    if others and rows_not_in(first.flat, others[0].flat):
        note += " Boxes mark the brackets that the next parse lacks."
    parts.append(f"<p>{name}, probability {first.probability:.3f}.{note}</p>")
    parts.append(_picture(first, others[0] if others else first, result))
    parts += [_runner_up(parse, rank, first, result) for rank, parse in enumerate(others, 2)]
    if features := deciding_features(result):
        parts.append(
            "<details open><summary>Why the winner beat the runner-up (+ favours the winner)</summary>"
        )
        rows = (f"<tr><td>{weight:+.3f}</td><td>{escape(name)}</td></tr>" for name, weight in features)
        parts.append(f"<table>{''.join(rows)}</table></details>")
    return "\n".join([*parts, "</section>\n"])


def _picture(parse: Parse, other: Parse, result: Result) -> str:
    picture = draw(parse.flat, result.tokens, rows_not_in(parse.flat, other.flat))
    return f'<div class="tree" tabindex="0">{picture}</div>'


def _runner_up(parse: Parse, rank: int, first: Parse, result: Result) -> str:
    changes = [
        f"{verb} <mark>{escape(brackets[0])}</mark>"
        + (f" and {len(brackets) - 1} more" if brackets[1:] else "")
        for verb, one, other in (("has", parse, first), ("lacks", first, parse))
        if (brackets := brackets_not_in(one.flat, other.flat, result.tokens))
    ]
    summary = f"Parse {rank}, probability {parse.probability:.3f}: {'; '.join(changes) or 'other nesting'}"
    return f"<details><summary>{summary}</summary>{_picture(parse, first, result)}</details>"
