"""One result as a record of text: `ptb`, `pretty`, `json` and `bllip`."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rerank.text.sentence import Sentence
from rerank.text.spelling import leaf
from rerank.trees.flat import PARENT, ROOT_LABEL, FlatTree, tag_mask

if TYPE_CHECKING:
    from rerank.phrase import Phrase
    from rerank.result import Parse, Result

# JSON allows these unescaped, but terminals obey some, and some readers take others for line ends.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True)
class Selection:
    """Which parses a record shows, and how they are labelled."""

    n: int = 1
    fuse: bool = False
    reranked: bool = True
    functions: bool = False
    root: str = ROOT_LABEL

    def parses(self, result: Result, fewest: int = 1) -> list[Parse]:
        parses = result.best(max(self.n, fewest), self.fuse)
        if not self.functions and self.root == ROOT_LABEL:
            return parses
        trees = [parse.flat for parse in parses]
        functions = result.annotations("functions", trees) if self.functions else [None] * len(trees)
        return [
            replace(parse, flat=parse.flat.relabelled(tags, self.root))
            for parse, tags in zip(parses, functions, strict=True)
        ]

    def label(self, phrase: Phrase) -> str:
        label = phrase.label if phrase.parent else self.root
        return "-".join((label, *phrase.functions)) if self.functions else label


def ptb_record(result: Result, number: int, show: Selection) -> str:
    trees = "".join(f"{parse}\n" for parse in show.parses(result))
    return trees + "\n" if show.n > 1 or not trees else trees


def pretty_record(result: Result, number: int, show: Selection) -> str:
    return "".join(indented(parse.flat) + "\n" for parse in show.parses(result)) + "\n"


def indented(tree: FlatTree) -> str:
    """A line for each phrase. Tags share the line of the phrase or the tag before them."""
    parts: list[str] = []
    depths: list[int] = []
    depth, previous_depth = 0, -1
    for (label, start, _, parent), is_tag in zip(tree.nodes.tolist(), tag_mask(tree.nodes), strict=True):
        depth = depths[parent] + 1 if depths else 0
        parts.append(")" * (previous_depth - depth))
        if depths:
            parts.append(" " if is_tag and depth >= previous_depth else "\n" + "  " * depth)
        parts.append("(" + tree.names[label])
        if is_tag:
            word = tree.words[start]
            parts.append(f" {word} )" if word.endswith("\\") else f" {word})")  # NLTK reads \) as an escape
        depths.append(depth)
        previous_depth = depth
    return "".join(parts) + ")" * depth


def as_dict(result: Result, show: Selection) -> dict[str, Any]:
    sentence = result.sentence
    source = {"id": sentence.id, "file": sentence.file, "line": sentence.line, "sentence": sentence.number}
    record: dict[str, Any] = {key: value for key, value in source.items() if value is not None}
    offsets = [list(span) for span in result.offsets]
    record.update(text=result.text, tokens=result.tokens, offsets=offsets, status=result.status)
    record["parses"] = [
        {
            "tree": str(parse),
            "score": _finite(parse.score),
            "probability": _finite(parse.probability),
            "logprob": _finite(parse.logprob),
        }
        | ({"scores": {name: _finite(score) for name, score in parse.scores.items()}} if parse.scores else {})
        for parse in show.parses(result)
    ]
    record["constituents"] = _constituents(result, show.fuse) if result.candidates else []
    return record if sentence.meta is None else record | {"meta": sentence.meta}


def _constituents(result: Result, fuse: bool) -> list[dict[str, Any]]:
    phrases = result.phrase_tree(fuse)
    index_of = {row: index for index, row in enumerate(phrases.phrase_rows)}
    return [
        {
            "label": phrase.label,
            "start": phrase.start,
            "end": phrase.end,
            "offsets": list(phrase.offsets),
            "confidence": round(phrase.confidence, 4),
            "text": phrase.text,
            "head": phrase.head,
            "parent": index_of.get(phrases.nodes[row][PARENT]),
            "functions": phrase.functions,
        }
        for row, phrase in zip(index_of, result.constituents(fuse), strict=True)
    ]


def json_record(result: Result, number: int, show: Selection) -> str:
    return json_line(as_dict(result, show))


def json_line(record: dict[str, Any]) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(record, ensure_ascii=False)) + "\n"


def document_name(sentence: Sentence) -> str:
    """On one line: the file, and the line of a JSON object in it."""
    name = " ".join((sentence.file or "<stdin>").splitlines())
    return name if sentence.line is None else f"{name}:{sentence.line}"


def record_title(result: Result, number: int) -> str:
    """For people: the sentence's id or its number, and its document if that has a name."""
    sentence = result.sentence
    name = " ".join(str(sentence.id or sentence.number or number).split())
    return f"{name} of {document_name(sentence)}" if sentence.file or sentence.line else name


def record_name(result: Result, number: int) -> str:
    """The sentence's id or else its number, as one word with no bracket."""
    return leaf(result.sentence.id or str(number))


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def bllip_record(result: Result, number: int, show: Selection) -> str:
    """The layout of `best-parses -m 1` for a reranked list, and of `parseIt -N` for a first-stage list."""
    parses = show.parses(result)
    name = f"{record_name(result, number)}{'' if parses else ':empty'}"
    lines = [f"{len(parses)} {name}" if show.reranked else f"{len(parses)}\t{name}"]
    for parse in parses:
        bits = (_finite(parse.logprob) or 0.0) / math.log(2)
        lines += [f"{parse.score:.6f} {bits:.6f}" if show.reranked else f"{bits:.6f}", str(parse)]
    return "\n".join(lines) + ("\n" if show.reranked else "\n\n")
