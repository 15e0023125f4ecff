"""Everything that comes before the reranker: the first stage, and the dense scorers of its lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rerank.base.batching import runs_of
from rerank.neural.network import SpanNetwork
from rerank.ranking.scorers import SCORERS, Scorer
from rerank.search.first_stage import FirstStage
from rerank.trees.batch import Lists
from rerank.trees.flat import NBest
from rerank.trees.scheme import PENN, Scheme

LIST_SIZE = 50
WORDS_AT_ONCE = 500  # with lists of that size. More would not stay in the processor's cache.


@dataclass(frozen=True)
class Proposer:
    first_stage: FirstStage
    scorers: tuple[Scorer, ...] = ()

    @property
    def columns(self) -> list[str]:
        return self.first_stage.columns + [name for scorer in self.scorers for name in scorer.names]

    def propose(self, sentences: Sequence[Sequence[str]], scheme: Scheme = PENN) -> list[NBest | None]:
        """For each sentence, its list with every column, or None if the search finds no tree."""
        proposed: list[NBest | None] = [None] * len(sentences)
        for run in runs_of(list(map(len, sentences)), WORDS_AT_ONCE):
            found, lists = self.first_stage.lists(sentences[run], LIST_SIZE, scheme=scheme)
            if lists:
                lists.scores.update(self.dense_scores(lists))
                for member, nbest in zip(found, lists.lists(), strict=True):
                    proposed[run.start + member] = nbest
        return proposed

    def dense_scores(self, lists: Lists) -> dict[str, np.ndarray]:
        return {name: column for scorer in self.scorers for name, column in scorer.columns(lists).items()}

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
