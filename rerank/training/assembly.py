"""Puts trained parts together as a parser, with or without model-labelled trees."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rerank.features.extraction import FeatureFunction
from rerank.neural.training.runs import default_epochs
from rerank.parser import Parser
from rerank.text.tokeniser import Tokeniser
from rerank.training.card import training_card
from rerank.training.confidence import calibrated
from rerank.training.labelling import labelled, mixed
from rerank.training.reranker import refit_columns
from rerank.training.steps import Steps
from rerank.trees.flat import FlatTree

if TYPE_CHECKING:
    from rerank.neural.training.pretrained import Pretrained

NETWORK_WEIGHT = 0.5  # of its scores in the search, beside the grammar's
INFORMED_WEIGHT = 1.0  # for a network that has read more than the grammar has


class Assembly:
    """Trains at once the parts that only ever learn from the treebank."""

    def __init__(
        self,
        steps: Steps,
        tokeniser: Tokeniser,
        card: dict[str, Any],
        learner: str,
        features: Sequence[FeatureFunction],
        epochs: int | None,
        encoder: "Pretrained | None",
    ) -> None:
        self._steps, self._tokeniser, self._learner = steps, tokeniser, learner
        self._epochs, self._encoder, self._parts = epochs, encoder, steps.plan.preset
        self._cycles = steps.cycles()
        self._card = card | {"grammars": self._parts.grammars, "split-merge cycles": self._cycles}
        self._grammars = grammars = steps.grammars(self._cycles)
        self._held_out = cache(lambda: steps.dev_lists(grammars))
        self._reranker = steps.reranker(self._cycles, self._held_out, learner, features)
        self._tree_model = steps.tree_model() if self._parts.tree_model else None

    def parser(self, model_labelled: Sequence[FlatTree] = ()) -> Parser:
        """Model-labelled trees go to the network if there is one, and otherwise to the grammars."""
        steps, parts, card, proposer = self._steps, self._parts, dict(self._card), self._grammars
        trees = mixed(steps.plan.trees, model_labelled)
        if parts.encoder:
            is_folder = Path(parts.encoder).is_dir()
            card["encoder"] = Path(parts.encoder).resolve().name if is_folder else parts.encoder
        if parts.network:
            card["network epochs"] = epochs = self._epochs or default_epochs(trees, bool(self._encoder))
            weight = INFORMED_WEIGHT if self._encoder or model_labelled else NETWORK_WEIGHT
            proposer = proposer.guided_by(steps.network(trees, epochs, self._encoder), weight)
        elif model_labelled:
            proposer = steps.grammars(self._cycles, trees)
        if self._tree_model:
            proposer = replace(proposer, scorers=(*proposer.scorers, self._tree_model))
        if proposer is self._grammars:
            reranker, held_out = self._reranker, self._held_out()
        else:
            held_out = steps.dev_lists(proposer)
            reranker = refit_columns(self._reranker, held_out)
        card |= training_card(reranker, self._learner, steps.plan.seed, steps.plan.trees, held_out)
        return calibrated(
            Parser(self._tokeniser, proposer, reranker, card, scheme=steps.plan.trees[0].scheme), held_out
        )

    def self_trained(self, text: Sequence[list[str]], teacher: Parser | None) -> Parser:
        steps = self._steps
        trees = labelled(
            teacher or self.parser(), text, steps.checkpoints, steps.jobs, steps.executor, steps.progress
        )
        parser = self.parser(trees)
        return replace(
            parser,
            card=parser.card
            | {
                "model-labelled trees": len(trees),
                "model-labelled words": sum(len(tree.words) for tree in trees),
                "labelled by": _description(teacher) if teacher else "itself, trained on the treebank alone",
            },
        )


def _description(teacher: Parser) -> str:
    return ", ".join(
        f"{key} {teacher.card[key]}" for key in ("name", "preset", "encoder") if key in teacher.card
    )
