"""The steps of training a parser. Each is kept as a checkpoint, under a name that says what it depends on."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from rerank.base.parallel import in_order
from rerank.candidates import Proposer
from rerank.checkpoints import Checkpoints, State, fingerprint
from rerank.cluster import capacity, shared
from rerank.features.extraction import FeatureFunction
from rerank.features.families import FAMILIES
from rerank.grammar.backbone import Backbone
from rerank.grammar_training import (
    FULL,
    Plan,
    choose_cycles,
    jackknife,
    product_of,
    propose_for,
    train_members,
)
from rerank.neural.network import SpanNetwork
from rerank.neural.training import TREE_MODEL_EPOCHS, Run, train_network, train_tree_model
from rerank.neural.tree_model import TreeModel
from rerank.reranker import Reranker
from rerank.reranker_training import Example, train_reranker
from rerank.trees.flat import FlatTree

if TYPE_CHECKING:
    from rerank.neural.pretrained import Pretrained

DEV_BATCH = 100


@dataclass(frozen=True)
class Steps:
    plan: Plan
    dev: list[FlatTree]
    checkpoints: Checkpoints
    pool: Executor
    jobs: int
    progress: bool

    def cycles(self) -> int:
        if not self.plan.preset.latent:
            return 0
        chosen = self.checkpoints.once(
            "cycles", lambda: choose_cycles(self.plan, self.dev, self.jobs, self.progress)
        )
        return chosen["cycles"]

    def grammars(self, cycles: int, trees: Sequence[FlatTree] | None = None) -> Proposer:
        """From the plan's trees, or from these."""
        plan, checkpoints = self.plan, self.checkpoints
        if trees is not None:
            plan = replace(plan, trees=trees, backbone=Backbone.of(trees))
            checkpoints = checkpoints.within(fingerprint((), [trees]))
        return product_of(
            train_members(plan, cycles, [FULL], self.pool, self.jobs, checkpoints, self.progress)[FULL]
        )

    def reranker(
        self,
        cycles: int,
        held_out: Callable[[], list[Example]],
        learner: str,
        features: Sequence[FeatureFunction],
    ) -> Reranker:
        preset = self.plan.preset
        families = [family for family in FAMILIES if family not in preset.without_families]

        def fit() -> Reranker:
            examples = jackknife(self.plan, cycles, self.pool, self.jobs, self.checkpoints, self.progress)
            return train_reranker(
                examples or held_out(),
                held_out(),
                learner=learner,
                families=families,
                functions=features,
                seed=self.plan.seed,
                jobs=self.jobs,
                max_features=preset.max_features,
                progress=self.progress,
            )

        if features:  # nothing can tell whether the user's functions have changed
            return fit()
        step = f"reranker.{fingerprint((learner, families, preset.max_features), ())}"
        return Reranker.from_state(self.checkpoints.once(step, lambda: fit().state()))

    def network(self, trees: Sequence[FlatTree], epochs: int, encoder: "Pretrained | None") -> SpanNetwork:
        key = fingerprint((epochs, encoder and encoder.checksum()), [trees])
        return SpanNetwork.from_state(
            self._fitted("network", key, epochs, lambda run: train_network(trees, run, encoder))
        )

    def tree_model(self) -> TreeModel:
        state = self._fitted(
            "tree model", "", TREE_MODEL_EPOCHS, lambda run: train_tree_model(self.plan.trees, run)
        )
        return TreeModel.from_state(state)

    def _fitted(self, name: str, key: str, epochs: int, train: Callable[[Run], Any]) -> State:
        def fit() -> State:
            layout = "{l_bar}{bar}| {elapsed}<{remaining}"
            with tqdm(
                None, f"training the {name}", 1, False, disable=not self.progress, bar_format=layout
            ) as bar:
                path = self.checkpoints.path(f"{step}.epoch")
                return train(
                    Run(epochs, self.plan.seed, self.jobs, path, lambda done: bar.update(done - bar.n))
                ).state()

        step = f"{name.replace(' ', '_')}.{key or epochs}"
        return self.checkpoints.once(step, fit)

    def dev_lists(self, proposer: Proposer) -> list[Example]:
        sent, starts = shared(self.pool, proposer), range(0, len(self.dev), DEV_BATCH)
        futures = (self.pool.submit(propose_for, sent, self.dev[at : at + DEV_BATCH]) for at in starts)
        batches = in_order(futures, 2 * capacity(self.pool, self.jobs))
        batches_shown = tqdm(batches, "parsing dev", len(starts), leave=False, disable=not self.progress)
        lists = [nbest for batch in batches_shown for nbest in batch]
        tied = dict.fromkeys(proposer.columns, np.zeros(1))
        return [
            (tree, nbest or replace(proposer.first_stage.fallback(tree.words), scores=tied))
            for tree, nbest in zip(self.dev, lists, strict=True)
        ]
