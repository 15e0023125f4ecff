"""What kinds of mistake cost the F1, after Kummerfeld, Hall, Curran and Klein (2012).

They search for the edits that turn a parse into the gold tree. Here each wrong bracket is judged by its
nearest counterpart in the other tree, which is quick, and lets the kinds add up to all that F1 lacks.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from rerank.scoring.brackets import Bracket, scored_brackets
from rerank.trees.flat import END, LABEL, PARENT, START, FlatTree

PREPOSITIONAL, CLAUSE, MODIFIER = "prepositional attachment", "clause attachment", "modifier attachment"
COORDINATION, NOUN_PHRASE, OTHER = "coordination", "noun-phrase structure", "other attachment"
LABELS, UNARIES, MISSING = "labels", "unaries", "missing parses"
KINDS = PREPOSITIONAL, CLAUSE, MODIFIER, COORDINATION, NOUN_PHRASE, LABELS, UNARIES, OTHER, MISSING

_MOVED = {
    PREPOSITIONAL: "PP WHPP IN TO",
    CLAUSE: "S SBAR SBARQ SINV SQ VP RRC IP CP",
    MODIFIER: "ADVP ADJP WHADVP PRT PRN INTJ RB RBR RBS RP JJ JJR JJS",
}
_KIND_OF = {label: kind for kind, labels in _MOVED.items() for label in labels.split()}
_NOMINAL = {"NP", "NML", "NX", "NAC", "QP", "WHNP"}
_WORDS_AT_EACH_END = 4


class Mistake(NamedTuple):
    kind: str
    is_extra: bool  # if not, the parse lacks it
    text: str


class _Side(NamedTuple):
    tree: FlatTree
    rows: dict[Bracket, int]

    def label(self, row: int) -> str:
        return self.tree.names[self.tree.nodes[row, LABEL]]

    def children(self, row: int) -> list[int]:
        """Less punctuation."""
        rows = (self.tree.nodes[:, PARENT] == row).nonzero()[0].tolist()
        return [child for child in rows if self.label(child) not in self.tree.scheme.punctuation]

    def is_word(self, row: int) -> bool:
        return row + 1 == len(self.tree.nodes) or self.tree.nodes[row + 1, PARENT] != row

    def text(self, row: int) -> str:
        words = list(self.tree.words[self.tree.nodes[row, START] : self.tree.nodes[row, END]])
        if len(words) > 2 * _WORDS_AT_EACH_END + 1:
            words[_WORDS_AT_EACH_END:-_WORDS_AT_EACH_END] = ["…"]
        return f"[{self.label(row)} {' '.join(words)}]"


def error_report(
    gold: Sequence[FlatTree], test: Sequence[FlatTree | None], ignore: Collection[str]
) -> dict[str, Any]:
    """For each kind, costliest first: its brackets, the points of F1 that they cost, and a plain example."""
    counts, brackets = Counter[tuple[str, bool]](), 0
    examples: dict[str, tuple[Any, dict[str, Any]]] = {}
    for number, (wanted, found) in enumerate(zip(gold, test, strict=True), 1):
        own, total = mistakes(wanted, found, ignore)
        counts.update(mistake[:2] for mistake in own)
        brackets += total
        for kind in {mistake.kind for mistake in own}:
            texts = [
                [each.text for each in own if each[:2] == (kind, is_extra)] for is_extra in (False, True)
            ]
            plainness = len(own) - sum(map(len, texts)), len(wanted.words) < 6, len(wanted.words)
            if kind not in examples or plainness < examples[kind][0]:
                example = {
                    "sentence": number,
                    "text": " ".join(wanted.words),
                    "missed": texts[0],
                    "extra": texts[1],
                }
                examples[kind] = plainness, example
    report: dict[str, dict[str, Any]] = {
        kind: {
            "missed": counts[kind, False],
            "extra": counts[kind, True],
            "cost": 100 * (counts[kind, False] + counts[kind, True]) / max(brackets, 1),
            "example": examples[kind][1] if kind in examples else None,
        }
        for kind in KINDS
        if kind != MISSING or kind in examples
    }
    return dict(sorted(report.items(), key=lambda item: -item[1]["cost"]))


def mistakes(gold: FlatTree, test: FlatTree | None, ignore: Collection[str]) -> tuple[list[Mistake], int]:
    """The brackets that only one tree has, and how many brackets the two have in all."""
    wanted = _Side(gold, scored_brackets(gold, gold, ignore))
    if test is None:
        return [Mistake(MISSING, False, wanted.text(row)) for row in wanted.rows.values()], len(wanted.rows)
    found = _Side(
        FlatTree(gold.words, test.names, test.nodes, scheme=gold.scheme), scored_brackets(test, gold, ignore)
    )
    return list(_judged(wanted, found)), len(wanted.rows) + len(found.rows)


def _judged(gold: _Side, test: _Side) -> Iterator[Mistake]:
    missed, extra = (
        [each for each in one.rows if each not in other.rows] for one, other in ((gold, test), (test, gold))
    )
    for bracket in list(missed):
        if twin := next((other for other in extra if other[1:3] == bracket[1:3]), None):
            yield Mistake(LABELS, False, gold.text(gold.rows[missed.pop(missed.index(bracket))]))
            yield Mistake(LABELS, True, test.text(test.rows[extra.pop(extra.index(twin))]))
    for side, other, own, others in ((gold, test, missed, extra), (test, gold, extra, missed)):
        for bracket in own:
            row = side.rows[bracket]
            if any(each[1:3] == bracket[1:3] for each in other.rows):
                kind = UNARIES
            else:
                kind = _shifted(side, other, bracket, others) or _alone(side, row)
            yield Mistake(kind, side is test, side.text(row))


def _shifted(side: _Side, other: _Side, bracket: Bracket, others: list[Bracket]) -> str | None:
    """If the other tree has it with one edge elsewhere, the kind of what lies between the two edges."""
    near = [
        each
        for each in others
        if each.label == bracket.label and (each.start == bracket.start) != (each.end == bracket.end)
    ]
    if not near:
        return None
    twin = min(near, key=lambda each: abs(each.start - bracket.start) + abs(each.end - bracket.end))
    is_wider = bracket.end - bracket.start > twin.end - twin.start
    holder, wider, narrower = (side, bracket, twin) if is_wider else (other, twin, bracket)
    if _coordinates(holder, holder.rows[wider]):
        return COORDINATION
    edge = narrower.end if wider.start == narrower.start else wider.start
    limit = wider.end if wider.start == narrower.start else narrower.start
    moved = next((row for each, row in holder.rows.items() if each.start == edge and each.end <= limit), None)
    return _kind_of(holder, _word_row(holder, edge) if moved is None else moved)


def _word_row(side: _Side, position: int) -> int:
    """Of the tag of a word that is scored."""
    rows = [
        row
        for row in range(len(side.tree.nodes))
        if side.is_word(row) and side.label(row) not in side.tree.scheme.unscored
    ]
    return rows[min(position, len(rows) - 1)] if rows else 0


def _alone(side: _Side, row: int) -> str:
    """A bracket with no counterpart is there to join its children, or to set them off from their sisters."""
    children, parent = side.children(row), side.tree.nodes[row, PARENT]
    if _coordinates(side, row):
        return COORDINATION
    if len(children) > 1 and not side.is_word(children[-1]) and side.label(children[0]) == side.label(row):
        return _kind_of(side, children[-1])
    if _coordinates(side, parent):
        return COORDINATION
    sisters = side.children(parent)
    if (
        sisters[:1] == [row]
        and sisters[1:]
        and side.label(parent) == side.label(row)
        and not side.is_word(sisters[1])
    ):
        return _kind_of(side, sisters[1])
    if len(children) == 1:
        return UNARIES
    is_nominal = side.label(row) in _NOMINAL or side.label(parent) in _NOMINAL
    return NOUN_PHRASE if is_nominal and all(map(side.is_word, children)) else _kind_of(side, row)


def _coordinates(side: _Side, row: int) -> bool:
    return any(side.label(child) in side.tree.scheme.conjunctions for child in side.children(row)[1:])


def _kind_of(side: _Side, row: int) -> str:
    """Of the mistake of putting this node in the wrong place."""
    label, parent = side.label(row), side.label(side.tree.nodes[row, PARENT])
    if label in side.tree.scheme.conjunctions:
        return COORDINATION
    if parent in _NOMINAL and (label in _NOMINAL or side.is_word(row)):
        return NOUN_PHRASE
    return _KIND_OF.get(label, OTHER)
