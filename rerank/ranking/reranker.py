"""A linear model that scores the candidates of a list, and says why one beat another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rerank.base.batching import owners_of
from rerank.base.errors import InputError
from rerank.features.extraction import FeatureFunction, Parts, extract, feature_names, function_name
from rerank.features.families import checked_families
from rerank.features.index import FeatureIndex
from rerank.trees.batch import Lists
from rerank.trees.flat import FOREIGN, GIVEN, NBest

IMPOSSIBLE_GAP = 10.0  # how far below the rest a score of minus infinity counts


def lack_of_scores(nbest: NBest, columns: Iterable[str]) -> str | None:
    """Which of the scores that must come with a list it lacks, in words."""
    for column in (column for column in columns if column.startswith(GIVEN)):
        if len(lacking := np.flatnonzero(np.isnan(nbest.scores.get(column, [np.nan])))):
            return f"candidate {lacking[0] + 1} lacks the score {column.removeprefix(GIVEN)!r}"
    return None


def dense_matrix(lists: Lists, columns: Sequence[str]) -> np.ndarray:
    """float64 (candidates, columns), all finite. Trees that come without their parser's score tie on it."""
    dense = np.zeros((len(lists.bounds) - 1, len(columns)))
    for place, name in enumerate(columns):
        if name != FOREIGN or name in lists.scores:
            dense[:, place] = lists.scores[name]
    finite = np.isfinite(dense)
    if finite.all():
        return dense
    lowest = np.minimum.reduceat(np.where(finite, dense, np.inf), lists.first_candidate[:-1])
    stand_in = np.where(np.isfinite(lowest), lowest - IMPOSSIBLE_GAP, 0.0)
    return np.where(finite, dense, stand_in[owners_of(lists.first_candidate)])


@dataclass(frozen=True, eq=False)
class Reranker:
    """score = scale * (weights @ sparse features) + column_weights @ dense columns"""

    families: tuple[str, ...]
    functions: tuple[FeatureFunction, ...]
    index: FeatureIndex
    weights: np.ndarray  # float16 (len(index),)
    scale: float
    columns: tuple[str, ...]  # the names in NBest.scores that it weighs
    column_weights: np.ndarray  # float64 (len(columns),)
    temperature: float  # with it, the winner's probability says how often it has the best F1 in its list
    names: dict[int, str]  # of the strongest features, by column

    @cached_property
    def _padded_weights(self) -> np.ndarray:
        return np.append(self.weights, np.float32(0))

    def _extract(self, lists: Lists) -> Parts:
        return extract(lists, self.families, self.functions)

    def lack_in(self, nbest: NBest) -> str | None:
        cause = lack_of_scores(nbest, self.columns)
        return cause and f"{cause}, which this model weighs"

    def sparse_score(self, lists: Lists) -> np.ndarray:
        """weights @ sparse features, before `scale`."""
        return self.index.totals(self._extract(lists), self._padded_weights, len(lists.bounds) - 1)

    def score(self, lists: Lists) -> np.ndarray:
        """float64 (candidates,); the highest in a list wins."""
        # Not a matrix product, whose rounding would depend on a row's place in the batch.
        dense = (dense_matrix(lists, self.columns) * self.column_weights).sum(axis=1)
        return self.scale * self.sparse_score(lists) + dense

    def matrix(self, nbest: NBest) -> Any:
        """SciPy CSR, a row for each candidate: the counts of the model's features, then its dense columns."""
        from scipy.sparse import csr_matrix, hstack

        counts = self.index.matrix(self._extract(nbest), len(nbest))
        return hstack((counts, csr_matrix(dense_matrix(nbest, self.columns))), format="csr")

    def explain(self, nbest: NBest, winner: int, runner_up: int) -> list[tuple[str, float]]:
        """(feature, its share of the winner's lead), largest first. The shares add up to the lead."""
        pair = nbest.take(np.array([winner, runner_up]))
        parts = self._extract(pair)
        leads = np.bincount(parts.uses[:, 1], 1 - 2 * parts.uses[:, 0], len(parts.sites))
        shares = np.repeat(leads, np.diff(parts.bounds)) * parts.values
        shares *= self._padded_weights[self.index.columns(parts.hashes)]
        firings = np.flatnonzero(shares)
        totals: dict[str, float] = defaultdict(float)
        names = feature_names(pair, self.families, self.functions, parts, firings)
        for name, share in zip(names, shares[firings].tolist(), strict=True):
            totals[name] += share
        dense = dense_matrix(nbest, self.columns)
        reasons = [(name, self.scale * total) for name, total in totals.items()]
        reasons += self._dense_items(self.column_weights * (dense[winner] - dense[runner_up]))
        return sorted((reason for reason in reasons if reason[1]), key=lambda reason: -abs(reason[1]))

    def strongest(self, n: int) -> list[tuple[str, float]]:
        """(feature, weight) for the dense columns and then the largest weights whose names were kept."""
        sparse = [(name, self.scale * float(self.weights[column])) for column, name in self.names.items()]
        return (self._dense_items(self.column_weights) + sorted(sparse, key=lambda item: -abs(item[1])))[:n]

    def _dense_items(self, values: np.ndarray) -> list[tuple[str, float]]:
        return [
            (f"score: {name.removeprefix(GIVEN)}", value)
            for name, value in zip(self.columns, values.tolist(), strict=True)
        ]

    def state(self) -> dict[str, Any]:
        return {
            "families": list(self.families),
            "functions": [function_name(function) for function in self.functions],
            "key_gaps": np.diff(self.index.keys, prepend=np.uint32(0)),  # they deflate to half of the keys
            "weights": self.weights,
            "scale": self.scale,
            "columns": list(self.columns),
            "column_weights": self.column_weights,
            "temperature": self.temperature,
            "names": [[column, name] for column, name in self.names.items()],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], functions: Sequence[FeatureFunction] = ()) -> "Reranker":
        """`functions` must include those that the model was trained with, under the same names."""
        given = {function_name(function): function for function in functions}
        try:
            missing = [name for name in state["functions"] if name not in given]
            reranker = cls(
                checked_families(state["families"]),
                tuple(given[name] for name in state["functions"] if name in given),
                FeatureIndex(np.cumsum(state["key_gaps"], dtype=np.uint32)),
                np.asarray(state["weights"], np.float16),
                float(state["scale"]),
                tuple(map(str, state["columns"])),
                np.asarray(state["column_weights"], np.float64),
                float(state["temperature"]),
                {int(column): str(name) for column, name in state["names"]},
            )
        except (KeyError, TypeError) as error:
            raise ValueError(f"the reranker is incomplete ({error})") from error
        if missing:
            raise InputError(
                f"the model needs the feature functions {', '.join(missing)}: pass them to rerank.load"
            )
        reranker._check()
        return reranker

    def _check(self) -> None:
        if self.weights.shape != (len(self.index),) or self.column_weights.shape != (len(self.columns),):
            raise ValueError("the reranker does not have one weight for each feature")
        if not all(0 <= column < len(self.index) for column in self.names):
            raise ValueError("the reranker names a feature that it does not have")
        numbers = (self._padded_weights, self.column_weights, self.scale, self.temperature)
        if not all((np.abs(number) < 1e30).all() for number in numbers) or self.temperature <= 0:
            raise ValueError("the reranker's weights must be finite and its temperature positive")
