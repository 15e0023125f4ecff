"""A head-driven lexicalised model that scores candidates, after Collins (1997) and Charniak (2000).

As in Charniak's model, an event is predicted from several chains of contexts at once. Each such factor is a
column of its own, and the reranker learns how to weigh them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rerank.base.kernels import in_place
from rerank.ranking.backoff import Chain, Entries, Table
from rerank.ranking.head_events import HEAD, SISTER, STOP, Field, head_events
from rerank.trees.batch import ListBatch, Lists
from rerank.trees.flat import FlatTree


class Factor(NamedTuple):
    name: str
    kinds: int  # of the events that it predicts
    chain: Chain


def _factor(name: str, kinds: int, floor: float, text: str) -> Factor:
    """text: "outcome fields | the most general context, fields that extend it, ..." """
    pieces = [
        [getattr(Field, field) for field in piece.split()] for piece in text.replace("|", ",").split(",")
    ]
    return Factor(name, kinds, Chain(pieces[0], pieces[1:], floor))


# Saved tables are keyed by these fields: a change here needs a new version of the model format.
FACTORS = (
    _factor("head_child", HEAD, 1e-2,
            "form head | phrase, tag, above, governor_tag, governor_word"),
    # What the next four have in common, so that a negative weight can undo counting it four times.
    _factor("sister", SISTER | STOP, 1e-2,
            "label | phrase side previous, head form"),
    _factor("sister_by_parent", SISTER | STOP, 1e-2,
            "label | phrase side previous, head form, above, previous2, left"),
    _factor("sister_by_head", SISTER | STOP, 1e-2,
            "label new_tag | phrase side, head previous, form previous2, tag, word"),
    _factor("sister_by_edge", SISTER | STOP, 1e-2,
            "label new_tag | phrase side, previous, edge_tag, head form, distance"),
    _factor("word_by_edge", SISTER | STOP, 1e-2,
            "label near_word | phrase side, head previous, edge_word"),
    _factor("word_by_sister", SISTER, 1e-5,
            "new_word | new_tag, label phrase side, previous previous_tag, previous_word"),
    _factor("word_by_governor", SISTER, 1e-5,
            "new_word | new_tag, label phrase side, governor_tag, governor_word"),
    _factor("spelling", SISTER, 1e-2,
            "shape suffix | content_tag, label phrase side, previous previous_shape, previous_suffix"),
)  # fmt: skip
COLUMNS = [f"lexicalised_{factor.name}" for factor in FACTORS]
_FACTOR_COUNT = len(FACTORS)


@dataclass(frozen=True, eq=False)
class HeadModel:
    table: Table
    key: ClassVar[str] = "head_model"
    names: ClassVar[Sequence[str]] = COLUMNS

    @classmethod
    def train(cls, trees: Sequence[FlatTree]) -> "HeadModel":
        events, steps, _ = head_events(ListBatch.of_trees(trees))
        counts = np.bincount(steps)
        stored: list[Entries] = []
        for factor in FACTORS:
            rows = np.flatnonzero(events[:, Field.kind] & factor.kinds)
            stored += factor.chain.estimate(events, rows, counts[rows])
        return cls(Table.of(stored))

    def columns(self, lists: Lists) -> dict[str, np.ndarray]:
        """Each factor's log probabilities by name, float64 (candidates,)."""
        events, steps, bounds = head_events(lists)
        kinds = events[:, Field.kind].copy()
        rows_of = {wanted: np.flatnonzero(kinds & wanted) for wanted in {factor.kinds for factor in FACTORS}}
        logs = np.zeros((len(events), len(FACTORS)))
        for place, factor in enumerate(FACTORS):
            rows = rows_of[factor.kinds]
            logs[rows, place] = self.table.log_probabilities(factor.chain, events, rows)
        totals = np.zeros((len(bounds) - 1, len(FACTORS)))
        _add_steps(logs, steps, bounds, totals)
        return dict(zip(COLUMNS, totals.T, strict=True))

    def state(self) -> dict[str, Any]:
        return self.table.state()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "HeadModel":
        return cls(Table.from_state(state))


@in_place
def _add_steps(values: np.ndarray, steps: np.ndarray, bounds: np.ndarray, totals: np.ndarray) -> None:
    """For each tree, the sum of values[step] over its steps."""
    for tree in range(len(totals)):
        for at in range(np.uint64(bounds[tree]), np.uint64(bounds[tree + 1])):
            for column in range(_FACTOR_COUNT):
                totals[tree, column] += values[np.uint32(steps[at]), column]
