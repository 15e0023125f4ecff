"""Scoring parses against gold trees: in all, by label and by sentence length."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rerank.scoring.brackets import counted_words, label_classes, label_set
from rerank.scoring.errors import error_report
from rerank.scoring.functions import function_scores
from rerank.scoring.matching import find_brackets, match_brackets
from rerank.scoring.pairing import pair_trees, read_gold
from rerank.scoring.scores import Scores, bracket_scores, percent
from rerank.treebanks.sources import is_path
from rerank.trees.flat import LABEL, FlatTree, join_trees, tag_mask
from rerank.trees.interop import as_items

LENGTH_BANDS = {"1-10": 10, "11-20": 20, "21-30": 30, "31-40": 40, "41-60": 60, "61+": np.inf}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Scores):
    tagging: float  # over the words that are not punctuation
    by_label: dict[str, dict[str, float]]  # the commonest gold label first
    by_length: dict[str, Scores]  # by words, punctuation included
    functions: dict[str, Any] | None = None  # these two only if asked for
    errors: dict[str, Any] | None = None

    def as_dict(self) -> dict[str, Any]:
        by_length = {band: scores.as_dict() for band, scores in self.by_length.items()}
        return {
            **super().as_dict(),
            "tagging": self.tagging,
            "by_label": self.by_label,
            "by_length": by_length,
            **({"functions": self.functions} if self.functions else {}),
            **({"errors": self.errors} if self.errors else {}),
        }


def evaluate(
    gold: Any,
    test: Any,
    ignore: Collection[str] = (),
    functions: bool = False,
    errors: bool = False,
    encoding: str | None = None,
) -> Evaluation:
    """Labelled bracket scores of `test` against `gold`.

    Each is a treebank's path, or an iterable of `nltk.Tree`, bracketed strings, parses or results. None in
    `test` is a missing parse, which costs recall. Phrases with a label in `ignore` are left out of both.
    With `functions`, the function tags of the brackets that match are scored too.
    With `errors`, the mistakes are sorted into kinds.
    """
    if functions and not is_path(test):
        test = map(_with_functions, as_items(test))
    return score_pairs(
        *pair_trees(read_gold(gold, encoding), test, encoding), label_set(ignore), functions, errors
    )


def _with_functions(item: Any) -> Any:
    """A result works its function tags out only when it is asked."""
    if not (hasattr(item, "phrase_tree") and item.candidates):
        return item
    return replace(item.phrase_tree().flat, functions=item.phrase_tree().functions)


def score_pairs(
    gold: Sequence[FlatTree],
    test: Sequence[FlatTree | None],
    ignore: Collection[str],
    functions: bool = False,
    errors: bool = False,
) -> Evaluation:
    """For trees that are known to be over the same words."""
    parsed = np.array([tree is not None for tree in test], bool)
    names, nodes, bounds = join_trees([*gold, *(tree for tree in test if tree is not None)])
    gold_nodes, test_nodes = np.split(nodes, [bounds[len(gold)]])
    lengths = np.array([len(tree.words) for tree in gold])
    first_words = (np.cumsum(lengths) - lengths).astype(np.int32)
    counted = counted_words(names, gold_nodes, gold[0].scheme)

    numbering: dict[str, int] = {}
    classes = label_classes(names, numbering, ignore, gold[0].scheme)
    wanted = find_brackets(nodes, bounds[: len(gold) + 1], classes, counted, first_words)
    found = find_brackets(nodes, bounds[len(gold) :], classes, counted, first_words[parsed])
    counts = np.zeros((len(gold), 3), np.int64)
    counts[:, 1] = np.diff(wanted.bounds)
    counts[parsed], matched = match_brackets(wanted, found, np.flatnonzero(parsed).astype(np.int32))

    has_tag = np.repeat(parsed, lengths)
    same_tag = gold_nodes[tag_mask(gold_nodes), LABEL][has_tag] == test_nodes[tag_mask(test_nodes), LABEL]
    tagging = percent((same_tag & counted[has_tag]).sum(), counted.sum())
    by_label = _by_label(list(numbering), found.spans[matched], wanted.spans, found.spans)
    by_function = function_scores(gold, test, ignore) if functions else None
    return Evaluation(
        counts,
        parsed,
        tagging,
        by_label,
        _by_length(counts, parsed, lengths),
        by_function,
        error_report(gold, test, ignore) if errors else None,
    )


def _by_label(labels: list[str], *matched_gold_test: np.ndarray) -> dict[str, dict[str, float]]:
    totals = np.stack([np.bincount(spans[:, LABEL], minlength=len(labels)) for spans in matched_gold_test], 1)
    order = np.argsort(-totals[:, 1], kind="stable")
    return {labels[label]: bracket_scores(totals[label]) for label in order if totals[label].any()}


def _by_length(counts: np.ndarray, parsed: np.ndarray, lengths: np.ndarray) -> dict[str, Scores]:
    bands = np.searchsorted(list(LENGTH_BANDS.values()), lengths)
    members = {name: bands == band for band, name in enumerate(LENGTH_BANDS)}
    return {name: Scores(counts[rows], parsed[rows]) for name, rows in members.items() if rows.any()}
