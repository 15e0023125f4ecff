"""The steps of training a parser. Each is kept as a checkpoint, under a name that says what it depends on."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tqdm import tqdm

from rerank.features.extraction import FeatureFunction
from rerank.features.families import FAMILIES
from rerank.grammar.backbone import Backbone
from rerank.neural.network import SpanNetwork
from rerank.neural.training.course import Box
from rerank.neural.training.runs import TREE_MODEL_EPOCHS, Run, train_network, train_tree_model
from rerank.neural.tree_model import TreeModel
from rerank.parallel.cluster import capacity, shared
from rerank.parallel.ordering import executor_for, in_order
from rerank.ranking.proposer import Proposer
from rerank.ranking.reranker import Reranker
from rerank.training.checkpoints import Checkpoints, State, fingerprint
from rerank.training.grammars import (
    FULL,
    Plan,
    choose_cycles,
    jackknife,
    lists_for,
    product_of,
    train_members,
)
from rerank.training.reranker import Example, train_reranker
from rerank.training.shelf import best_trees
from rerank.trees.flat import FlatTree

if TYPE_CHECKING:
    from rerank.neural.training.pretrained import Pretrained

Lists = Callable[[], list[Example]]  # made only if they are needed

DEV_BATCH = 100
SHARE_DONE = "{l_bar}{bar}| {elapsed}<{remaining}"


@dataclass(frozen=True)
class Steps:
    plan: Plan
    dev: list[FlatTree]
    checkpoints: Checkpoints
    # If None, each step has threads of its own, so that parsing can fork in between.
    executor: Executor | None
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
        with executor_for(self.jobs, self.executor) as pool:
            members = train_members(plan, cycles, [FULL], pool, self.jobs, checkpoints, self.progress)
        return product_of(members[FULL])

    def jackknifed_reranker(
        self, cycles: int, held_out: Lists, learner: str, features: Sequence[FeatureFunction]
    ) -> Reranker:
        """Fitted on the treebank, as the grammars alone parse it."""

        def examples() -> list[Example]:
            with executor_for(self.jobs, self.executor) as pool:
                found = jackknife(self.plan, cycles, pool, self.jobs, self.checkpoints, self.progress)
            return found or held_out()

        return self._reranker((), examples, held_out, learner, features)

    def taught_reranker(
        self,
        proposer: Proposer,
        unseen: Sequence[Box],
        held_out: list[Example],
        learner: str,
        features: Sequence[FeatureFunction],
    ) -> Reranker:
        """Fitted on the proposer's lists for text that is new to it, with the teacher's trees as targets."""

        def examples() -> list[Example]:
            return replace(self, dev=[tree for box in unseen for tree in best_trees(box)]).dev_lists(proposer)

        # The scores of one dev list tell this network from any other.
        source = [box.name for box in unseen], [each.tolist() for each in held_out[0][1].scores.values()]
        return self._reranker(source, examples, lambda: held_out, learner, features)

    def _reranker(
        self,
        source: object,
        examples: Lists,
        held_out: Lists,
        learner: str,
        features: Sequence[FeatureFunction],
    ) -> Reranker:
        preset = self.plan.preset
        families = [family for family in FAMILIES if family not in preset.without_families]

        def fit() -> Reranker:
            return train_reranker(
                examples(),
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
        step = f"reranker.{fingerprint((source, learner, families), ())}"
        return Reranker.from_state(self.checkpoints.once(step, lambda: fit().state()))

    def network(self, boxes: Sequence[Box], epochs: int, encoder: "Pretrained | None") -> SpanNetwork:
        settings, trees = (
            (epochs, encoder and encoder.checksum(), [box.name for box in boxes]),
            self.plan.trees,
        )
        state = self.fitted(
            f"network.{fingerprint(settings, ())}",
            "training the network",
            epochs,
            lambda run: train_network(trees, run, encoder, boxes).state(),
        )
        return SpanNetwork.from_state(state)

    def tree_model(self) -> TreeModel:
        title, trees = "training the tree model", self.plan.trees
        state = self.fitted(
            "tree_model", title, TREE_MODEL_EPOCHS, lambda run: train_tree_model(trees, run).state()
        )
        return TreeModel.from_state(state)

    def fitted(self, step: str, title: str, epochs: int, train: Callable[[Run], State]) -> State:
        def fit() -> State:
            bar = tqdm(desc=title, total=1, leave=False, disable=not self.progress, bar_format=SHARE_DONE)
            checkpoint = self.checkpoints.path(f"{step}.epoch")
            run = Run(epochs, self.plan.seed, self.jobs, checkpoint, lambda done: bar.update(done - bar.n))
            with bar:
                return train(run)

        return self.checkpoints.once(step, fit)

    def dev_lists(self, proposer: Proposer) -> list[Example]:
        with executor_for(self.jobs, self.executor) as pool:
            sent, starts = shared(pool, proposer), range(0, len(self.dev), DEV_BATCH)
            futures = (pool.submit(lists_for, sent, self.dev[at : at + DEV_BATCH]) for at in starts)
            batches = in_order(futures, 2 * capacity(pool, self.jobs))
            shown = tqdm(batches, "parsing dev", len(starts), leave=False, disable=not self.progress)
            return [example for batch in shown for example in batch]
