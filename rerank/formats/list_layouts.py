"""The layouts of n-best files. Each reader cuts numbered lines into drafts, whose trees are still text."""

import itertools
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rerank.trees.brackets import NOT_UTF8
from rerank.trees.flat import ROOT_LABEL, Functions

MAX_CANDIDATES = 100_000
MAX_CHARACTERS = 20_000_000

Lines = Iterator[tuple[int, str]]  # numbered from 1, and stripped

_SOURCE = {
    "text": ("text", str),
    "file": ("file", str),
    "sentence": ("number", int),
    "line": ("line", int),
    "meta": ("meta", dict),
}
_BLLIP_HEADER = re.compile(r"([0-9]{1,9})(?:[ \t]+([^\s(].*))?")
_SCORED_TREE = re.compile(r"(?:<([^<>]*)>\s*|([^\s(]+)\s+)?(?=\()")
_FAILED_TREE = re.compile(r"[()\s]+")


class BadList(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


@dataclass
class Draft:
    line: int
    id: str | None = None
    status: str = "ok"
    tokens: list[str] | None = None
    offsets: list[tuple[int, int]] | None = None
    trees: list[str] = field(default_factory=list)
    tree_lines: list[int] = field(default_factory=list)
    scores: list[float | None] = field(default_factory=list)  # natural logs
    named_scores: list[dict[str, float]] = field(default_factory=list)  # of each tree, in JSON
    probabilities: list[Any] = field(default_factory=list)  # likewise, and unchecked
    size: int = 0
    failed: bool = False
    source: dict[str, Any] = field(default_factory=dict)  # fields of `Sentence`
    functions: list[Functions] = field(default_factory=list)  # of the first tree's phrases

    def add(self, line: int, tree: str, score: float | None) -> None:
        self.size += len(tree)
        if len(self.trees) == MAX_CANDIDATES or self.size > MAX_CHARACTERS:
            raise BadList(line, f"a list may hold {MAX_CANDIDATES:,} trees and {MAX_CHARACTERS:,} characters")
        self.trees.append(tree)
        self.tree_lines.append(line)
        self.scores.append(score)


def read_drafts(lines: Lines) -> Iterator[Draft]:
    """The first line that is not blank tells the layout."""
    number = 0
    for number, text in lines:
        if text:
            layout = _json if text.startswith("{") else _bllip if _BLLIP_HEADER.fullmatch(text) else _berkeley
            blanks = ((blank, "") for blank in range(1, number))
            yield from layout(itertools.chain(blanks, [(number, text)], lines))
            return
    yield from (Draft(blank, status="empty") for blank in range(1, number + 1))


def _unexpected(line: int, expected: str, text: str) -> BadList:
    if re.search("[\udc80-\udcff]", text):
        return BadList(line, NOT_UTF8)
    return BadList(line, f"expected {expected} but found {repr(text[:30]) if text else 'an empty line'}")


def _score(line: int, value: Any) -> float:
    try:
        score = float(value)
    except (ValueError, TypeError, OverflowError):
        score = math.nan
    if not score < math.inf:
        raise _unexpected(line, "a score", str(value))
    return score


def _bllip(lines: Lines) -> Iterator[Draft]:
    """`count id`, then a line of scores and a tree for each parse. The parser's is last, in base 2."""
    for number, text in lines:
        if not text:
            continue
        header = _BLLIP_HEADER.fullmatch(text)
        if not header:
            raise _unexpected(number, "the count and id that start a BLLIP list", text)
        draft, count = Draft(number, header[2]), int(header[1])
        if not count and draft.id and draft.id.endswith(":empty"):  # how we write a blank input line
            draft.id = draft.id.removesuffix(":empty")
        elif not count:
            raise BadList(number, "the list has no candidates")
        for (score_line, scores), (tree_line, tree) in itertools.islice(
            zip(lines, lines, strict=False), count
        ):
            last = scores.split()[-1] if scores and "(" not in scores else scores
            draft.add(tree_line, tree, _score(score_line, last) * math.log(2))
        if len(draft.trees) < count:
            raise BadList(number, f"the file ends after {len(draft.trees)} of the list's {count} candidates")
        if count == 1 and _is_bllip_failure(draft.trees[0], draft.scores[0]):
            draft.status = "fallback"
        yield draft


def _is_bllip_failure(tree: str, score: float | None) -> bool:
    """BLLIP's flat tree of last resort has the probability 1e-199 / 600 ** words."""
    words = tree.count("(") - 2
    return math.isclose(score or 0, math.log(1e-199) - words * math.log(600), rel_tol=1e-4)


def _berkeley(lines: Lines) -> Iterator[Draft]:
    """A tree a line, each after its natural-log score if any, and an empty line after each list.

    BLLIP's 1-best output has this shape too, with `<id>` in place of the score. So has our `ptb`, known by
    its bare `(TOP`, and there an empty line that ends no list is an empty sentence.
    """
    draft, is_ours, spare = None, False, []
    for number, text in lines:
        if not text:
            if draft:
                yield draft
            else:
                spare.append(number)
            draft = None
        else:
            is_ours = text.startswith(f"({ROOT_LABEL} ")
        if is_ours:
            yield from (Draft(line, status="empty") for line in spare)
        if is_ours or text:
            spare.clear()
        if not text:
            continue
        prefix = _SCORED_TREE.match(text)
        if not prefix:
            raise _unexpected(number, "an n-best list in JSON, BLLIP's layout or Berkeley's", text)
        draft = draft or Draft(number, prefix[1], "empty")
        tree, score = text[prefix.end() :], _score(number, prefix[2]) if prefix[2] else None
        if score != -math.inf and not _FAILED_TREE.fullmatch(tree):
            draft.add(number, tree, score)
            draft.status = "ok"
        draft.failed = not draft.trees
    if draft:
        yield draft


def _json(lines: Lines) -> Iterator[Draft]:
    for number, text in lines:
        if text:
            try:
                record = json.loads(text)
            except (ValueError, RecursionError):
                raise _unexpected(number, "one whole JSON object on the line", text) from None
            yield _json_draft(number, record)


def _json_draft(line: int, record: Any) -> Draft:
    parses: Any = record.get("parses") if isinstance(record, dict) else None
    if not _is_list_of(dict, parses) or not all(isinstance(parse.get("tree"), str) for parse in parses):
        raise BadList(line, 'a record needs "parses", a list of objects that each have a "tree"')
    tokens, offsets, status = record.get("tokens"), record.get("offsets"), record.get("status", "ok")
    if status not in ("ok", "empty", "fallback"):
        raise BadList(line, '"status" must be ok, empty or fallback')
    if tokens is not None and not (_is_list_of(str, tokens) and all(tokens)):
        raise BadList(line, '"tokens" must be a list of strings, none of them empty')
    if offsets is not None and not (
        _is_list_of(list, offsets)
        and len(offsets) == len(tokens or ())
        and all(len(pair) == 2 and _is_list_of(int, pair) for pair in offsets)
    ):
        raise BadList(line, '"offsets" must hold a start and an end for each token')
    if not parses and (tokens or status != "empty"):
        raise BadList(line, "the list has no candidates")
    if parses and status == "empty":
        raise BadList(line, "an empty record cannot have parses")
    name = None if record.get("id") is None else str(record["id"])
    if re.search("[\ud800-\udfff]", "".join([name or "", *(tokens or ())])):
        raise BadList(line, NOT_UTF8)
    draft = Draft(line, name, status, tokens, offsets and [(start, end) for start, end in offsets])
    draft.source = {
        name: record[key] for key, (name, kind) in _SOURCE.items() if type(record.get(key)) is kind
    }
    if re.search("[\ud800-\udfff]", json.dumps(draft.source, ensure_ascii=False)):
        raise BadList(line, NOT_UTF8)
    if _is_list_of(dict, phrases := record.get("constituents")):
        draft.functions = [
            tuple(each["functions"]) for each in phrases if _is_list_of(str, each.get("functions"))
        ]
    for parse in parses:
        draft.add(
            line, parse["tree"], None if parse.get("logprob") is None else _score(line, parse["logprob"])
        )
        draft.named_scores.append(_named_scores(line, parse.get("scores")))
        draft.probabilities.append(parse.get("probability"))
    return draft


def _named_scores(line: int, scores: Any) -> dict[str, float]:
    """A score of null is missing."""
    if not isinstance(scores, dict | None):
        raise BadList(line, '"scores" must be an object with a number under each name')
    for name, value in (scores or {}).items():
        if value is not None and not (
            type(value) in (int, float) and -1e30 < value < 1e30 or value == -math.inf
        ):
            raise BadList(line, f"the score {name[:40]!r} is {json.dumps(value)[:30]}, and not a number")
        if not name.isprintable():
            raise BadList(line, f"{name[:40]!r} cannot be the name of a score")
    return {name: float(value) for name, value in (scores or {}).items() if value is not None}


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
