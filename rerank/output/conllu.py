"""Results as dependencies in CoNLL-U."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rerank.output.records import Selection, document_name, record_name
from rerank.text.sentence import Sentence

if TYPE_CHECKING:
    from rerank.result import Result

_BREAKING_SPACE = re.compile(r"[^\S\u00a0\u2007\u202f]")


def conllu_heading(sentence: Sentence) -> str:
    return f"# newdoc id = {document_name(sentence)}\n"


def conllu_record(result: Result, number: int, show: Selection) -> str:
    """A block for each parse. The format cannot hold an empty sentence, so `sent_id` skips its number."""
    name = record_name(result, number)
    forms = [_BREAKING_SPACE.sub("_", token) for token in result.tokens]
    offsets = result.offsets
    spaces = [" " * (left[1] < right[0]) for left, right in zip(offsets, offsets[1:], strict=False)] + [" "]
    text = "".join(form + space for form, space in zip(forms, spaces, strict=False))[:-1]
    lines, parses = [], result.best(show.n, show.fuse)
    analyses = result.annotations("dependencies", [parse.flat for parse in parses])
    for rank, (parse, (_, heads, relations, universal)) in enumerate(zip(parses, analyses, strict=True), 1):
        lines += [
            f"# sent_id = {name}" + (f"-{rank}" if show.n > 1 else ""),
            f"# sentence = {result.sentence.number or number}",
            f"# text = {text}",
            f"# status = {result.status}",
            f"# probability = {parse.probability:.6g}",
        ]
        columns = forms, universal or "_" * len(forms), parse.flat.tags, heads, relations, spaces, offsets
        for index, (form, kind, tag, head, relation, space, (start, end)) in enumerate(
            zip(*columns, strict=True), 1
        ):
            notes = ("" if space else "SpaceAfter=No|") + f"TokenRange={start}:{end}"
            lines.append(f"{index}\t{form}\t_\t{kind}\t{tag}\t_\t{head + 1}\t{relation}\t_\t{notes}")
        lines.append("")
    return "".join(line + "\n" for line in lines)
