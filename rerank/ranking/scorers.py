"""The dense scorers: models that give each candidate of a finished list one or more scores."""

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

from rerank.neural.tree_model import TreeModel
from rerank.ranking.lexicalised import HeadModel
from rerank.trees.batch import Lists


class Scorer(Protocol):
    key: ClassVar[str]  # its name in a model file
    names: ClassVar[Sequence[str]]  # of its columns

    def columns(self, lists: Lists) -> dict[str, np.ndarray]:
        """float64 (candidates,) for each name; higher is better."""

    def state(self) -> dict[str, Any]: ...

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Scorer": ...


SCORERS: tuple[type[Scorer], ...] = (HeadModel, TreeModel)
