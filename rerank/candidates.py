"""Everything that comes before the reranker: the first stage, and the dense scorers of its lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rerank.features.lexicalised import COLUMNS, HeadModel
from rerank.search.first_stage import FirstStage
from rerank.trees.flat import NBest

LIST_SIZE = 50


@dataclass(frozen=True)
class Proposer:
    first_stage: FirstStage
    head_model: HeadModel | None = None

    @property
    def columns(self) -> list[str]:
        return self.first_stage.columns + list(COLUMNS if self.head_model else ())

    def propose(self, words: Sequence[str]) -> NBest | None:
        nbest = self.first_stage.nbest(words, LIST_SIZE)
        return nbest and self.with_dense_scores(nbest)

    def with_dense_scores(self, nbest: NBest) -> NBest:
        if self.head_model is None:
            return nbest
        return replace(nbest, scores=nbest.scores | self.head_model.columns(nbest))

    def state(self) -> dict[str, Any]:
        guide: Any = self.first_stage.guide
        return {
            "first_stage": self.first_stage.state(),
            "head_model": self.head_model and self.head_model.state(),
            "network": guide and guide.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Proposer":
        network = None
        if state["network"]:
            from rerank.neural.network import SpanNetwork

            network = SpanNetwork.from_state(state["network"])
        head_model = HeadModel.from_state(state["head_model"]) if state["head_model"] else None
        return cls(FirstStage.from_state(state["first_stage"], network), head_model)
