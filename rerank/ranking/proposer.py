"""Everything that comes before the reranker: the first stage, and the dense scorers of its lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rerank.neural.network import SpanNetwork
from rerank.ranking.scorers import SCORERS, Scorer
from rerank.search.first_stage import FirstStage
from rerank.trees.flat import NBest

LIST_SIZE = 50


@dataclass(frozen=True)
class Proposer:
    first_stage: FirstStage
    scorers: tuple[Scorer, ...] = ()

    @property
    def columns(self) -> list[str]:
        return self.first_stage.columns + [name for scorer in self.scorers for name in scorer.names]

    def propose(self, words: Sequence[str]) -> NBest | None:
        nbest = self.first_stage.nbest(words, LIST_SIZE)
        return nbest and self.with_dense_scores(nbest)

    def with_dense_scores(self, nbest: NBest) -> NBest:
        for scorer in self.scorers:
            nbest = replace(nbest, scores=nbest.scores | scorer.columns(nbest))
        return nbest

    def guided_by(self, network: SpanNetwork, weight: float) -> "Proposer":
        """The network leaves the coarser grammars nothing to prune."""
        return replace(
            self, first_stage=replace(self.first_stage, coarser=[], guide=network, guide_weight=weight)
        )

    def state(self) -> dict[str, Any]:
        guide: Any = self.first_stage.guide
        parts = {"first_stage": self.first_stage.state(), "network": guide and guide.state()}
        return parts | {scorer.key: scorer.state() for scorer in self.scorers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Proposer":
        network = SpanNetwork.from_state(state["network"]) if state["network"] else None
        scorers = tuple(kind.from_state(state[kind.key]) for kind in SCORERS if state.get(kind.key))
        return cls(FirstStage.from_state(state["first_stage"], network), scorers)
