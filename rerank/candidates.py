"""Everything that comes before the reranker: the first stage, and the dense scorers of its lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rerank.features.lexicalised import HeadModel
from rerank.neural.network import SpanNetwork
from rerank.neural.tree_model import TreeModel
from rerank.search.first_stage import FirstStage
from rerank.trees.flat import NBest

LIST_SIZE = 50


@dataclass(frozen=True)
class Proposer:
    first_stage: FirstStage
    head_model: HeadModel | None = None
    tree_model: TreeModel | None = None

    @property
    def columns(self) -> list[str]:
        return self.first_stage.columns + [name for scorer in self._scorers for name in scorer.names]

    @property
    def _scorers(self) -> list[HeadModel | TreeModel]:
        return [scorer for scorer in (self.head_model, self.tree_model) if scorer]

    def propose(self, words: Sequence[str]) -> NBest | None:
        nbest = self.first_stage.nbest(words, LIST_SIZE)
        return nbest and self.with_dense_scores(nbest)

    def with_dense_scores(self, nbest: NBest) -> NBest:
        for scorer in self._scorers:
            nbest = replace(nbest, scores=nbest.scores | scorer.columns(nbest))
        return nbest

    def guided_by(self, network: SpanNetwork, weight: float) -> "Proposer":
        """The network leaves the coarser grammars nothing to prune."""
        return replace(
            self, first_stage=replace(self.first_stage, coarser=[], guide=network, guide_weight=weight)
        )

    def state(self) -> dict[str, Any]:
        guide: Any = self.first_stage.guide
        return {
            "first_stage": self.first_stage.state(),
            "head_model": self.head_model and self.head_model.state(),
            "network": guide and guide.state(),
        } | ({"tree_model": self.tree_model.state()} if self.tree_model else {})

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Proposer":
        network = SpanNetwork.from_state(state["network"]) if state["network"] else None
        tree_model = TreeModel.from_state(state["tree_model"]) if "tree_model" in state else None
        head_model = HeadModel.from_state(state["head_model"]) if state["head_model"] else None
        return cls(FirstStage.from_state(state["first_stage"], network), head_model, tree_model)
