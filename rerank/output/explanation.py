"""Why the winner beat the runner-up: the brackets that differ and the features that decided."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rerank.output.records import Selection, record_title
from rerank.trees.flat import FlatTree

if TYPE_CHECKING:
    from rerank.result import Result

_WORDS_AT_EACH_END = 4


def rows_not_in(tree: FlatTree, other: FlatTree) -> list[int]:
    """The nodes of `tree`, tags included, that `other` lacks."""
    unmatched = Counter((other.names[label], start, end) for label, start, end, _ in other.nodes.tolist())
    rows = []
    for row, (label, start, end, _) in enumerate(tree.nodes.tolist()):
        unmatched[tree.names[label], start, end] -= 1
        if unmatched[tree.names[label], start, end] < 0:
            rows.append(row)
    return rows


def brackets_not_in(tree: FlatTree, other: FlatTree, tokens: Sequence[str]) -> list[str]:
    """Each as `[NP pizza with cheese]`, with the middle of a long one left out."""
    brackets = []
    for label, start, end, _ in tree.nodes[rows_not_in(tree, other)].tolist():
        words = list(tokens[start:end])
        if len(words) > 2 * _WORDS_AT_EACH_END + 1:
            words[_WORDS_AT_EACH_END:-_WORDS_AT_EACH_END] = ["…"]
        brackets.append(f"[{tree.names[label]} {' '.join(words)}]")
    return brackets


def deciding_features(result: Result, most: int = 10) -> list[tuple[str, float]]:
    """The weightiest features and one entry for the rest, adding up to the winner's lead in score."""
    if result.explain is None or len(result.scores) < 2:
        return []
    features = sorted(result.explain(), key=lambda feature: -abs(feature[1]))
    if len(features) <= most + 1:
        return features
    rest = features[most:]
    return [*features[:most], (f"{len(rest)} other features", sum(weight for _, weight in rest))]


def explanation_record(result: Result, number: int, show: Selection) -> str:
    lines = [f"Sentence {record_title(result, number)}: {' '.join(result.tokens)}".rstrip()]
    parses = result.best(2)
    for name, parse in zip(("Winner", "Runner-up"), parses, strict=False):
        lines += [f"{name} (probability {parse.probability:.3f}, score {parse.score:.3f})", f"  {parse}"]
    if len(parses) < 2:
        lines.append("There is no runner-up." if parses else "The sentence is empty.")
        return "\n".join(lines) + "\n\n"
    winner, runner_up = parses
    for name, one, other in (("winner", winner, runner_up), ("runner-up", runner_up, winner)):
        if brackets := brackets_not_in(one.flat, other.flat, result.tokens):
            lines += [f"Only in the {name}", *(f"  {bracket}" for bracket in brackets)]
    lines.append("What each feature adds to the winner's lead (a negative number favours the runner-up)")
    lines += [f"  {weight:+8.3f}  {name}" for name, weight in deciding_features(result)]
    lines.append(
        f"  {winner.score - runner_up.score:+8.3f}  in total: the winner's score minus the runner-up's"
    )
    return "\n".join(lines) + "\n\n"
