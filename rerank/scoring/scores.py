"""Corpus scores, from the bracket counts of each sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rerank.scoring.brackets import f1


def percent(part: Any, whole: Any) -> float:
    return 100 * float(part) / float(whole) if whole else 0.0


def bracket_scores(totals: np.ndarray) -> dict[str, float]:
    """Precision, recall and F1 from 0 to 100, with the counts (matched, gold, test) behind them."""
    matched, gold, test = totals.tolist()
    ratios = {"precision": percent(matched, test), "recall": percent(matched, gold), "f1": float(f1(totals))}
    return {**ratios, "matched": matched, "gold": gold, "test": test}


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Every score is from 0 to 100."""

    counts: np.ndarray  # int (sentences, 3): matched, gold and test brackets
    parsed: np.ndarray  # bool (sentences,): False where the parse is missing

    @property
    def precision(self) -> float:
        return bracket_scores(self.counts.sum(0))["precision"]

    @property
    def recall(self) -> float:
        return bracket_scores(self.counts.sum(0))["recall"]

    @property
    def f1(self) -> float:
        return bracket_scores(self.counts.sum(0))["f1"]

    @property
    def exact(self) -> float:
        """The share of sentences whose brackets are the gold tree's, whatever their tags."""
        return percent((self.parsed & (self.counts == self.counts[:, :1]).all(1)).sum(), self.sentences)

    @property
    def sentences(self) -> int:
        return len(self.counts)

    @property
    def missing(self) -> int:
        return self.sentences - int(self.parsed.sum())

    def as_dict(self) -> dict[str, Any]:
        totals = bracket_scores(self.counts.sum(0))
        return {**totals, "exact": self.exact, "sentences": self.sentences, "missing": self.missing}

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} f1={self.f1:.2f} precision={self.precision:.2f} "
            f"recall={self.recall:.2f} exact={self.exact:.2f} sentences={self.sentences}>"
        )
