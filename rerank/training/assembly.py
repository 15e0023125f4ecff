"""Puts trained parts together as a parser, with or without model-labelled trees."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rerank.features.extraction import FeatureFunction
from rerank.neural.training.course import Box, repeats_of, words_an_epoch
from rerank.neural.training.runs import default_epochs
from rerank.parser import Parser
from rerank.text.tokeniser import Tokeniser
from rerank.training.card import training_card
from rerank.training.checkpoints import Checkpoints
from rerank.training.confidence import calibrated
from rerank.training.labelling import labelled
from rerank.training.reranker import refit_columns
from rerank.training.shelf import best_trees
from rerank.training.steps import Steps

if TYPE_CHECKING:
    from rerank.neural.training.pretrained import Pretrained

NETWORK_WEIGHT = 0.5  # of its scores in the search, beside the grammar's
UNSEEN_BOXES = 10  # of model-labelled trees, if there are eight times as many
INFORMED_WEIGHT = 1.0  # for a network that has read more than the grammar has


class Assembly:
    """The parts that only ever learn from the treebank are trained once."""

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
        self._features = features
        self._reranker = cache(
            lambda: steps.jackknifed_reranker(self._cycles, self._held_out, learner, features)
        )
        self._tree_model = steps.tree_model() if self._parts.tree_model else None

    def parser(self, boxes: Sequence[Box] = ()) -> Parser:
        """Model-labelled trees go to the network if there is one, and otherwise to the grammars."""
        steps, parts, card, proposer = self._steps, self._parts, dict(self._card), self._grammars
        trees, unseen = steps.plan.trees, _kept_from_the_network(boxes) if parts.network else []
        if parts.encoder:
            is_folder = Path(parts.encoder).is_dir()
            card["encoder"] = Path(parts.encoder).resolve().name if is_folder else parts.encoder
        if parts.network:
            seen = [box for box in boxes if box not in unseen]
            epochs = self._epochs or default_epochs(words_an_epoch(trees, seen), bool(self._encoder))
            card["network epochs"], weight = (
                epochs,
                INFORMED_WEIGHT if self._encoder or boxes else NETWORK_WEIGHT,
            )
            proposer = proposer.guided_by(steps.network(seen, epochs, self._encoder), weight)
        elif boxes:
            others = [tree for box in boxes for tree in best_trees(box)]
            proposer = steps.grammars(self._cycles, [*trees] * repeats_of(trees, boxes) + others)
        if self._tree_model:
            proposer = replace(proposer, scorers=(*proposer.scorers, self._tree_model))
        if proposer is self._grammars:
            reranker, held_out = self._reranker(), self._held_out()
        else:
            held_out = steps.dev_lists(proposer)
            if unseen:
                sparse = steps.taught_reranker(proposer, unseen, held_out, self._learner, self._features)
            else:
                sparse = self._reranker()
            reranker = refit_columns(sparse, held_out)
        card |= training_card(reranker, self._learner, steps.plan.seed, trees, held_out)
        return calibrated(Parser(self._tokeniser, proposer, reranker, card, scheme=trees[0].scheme), held_out)

    def taught(
        self, boxes: Sequence[Box], text: Sequence[str], teacher: Parser | None, shelf: Checkpoints
    ) -> Parser:
        """With these model-labelled trees, and those that the teacher makes of the text on the shelf."""
        steps, sources = self._steps, ["another model"] * bool(boxes)
        if text:
            sources.append(_description(teacher) if teacher else "itself, trained without this text")
            teacher, trees = teacher or self.parser(boxes), steps.plan.trees
            boxes = [
                *boxes,
                *labelled(teacher, text, trees, shelf, steps.jobs, steps.executor, steps.progress),
            ]
        parser = self.parser(boxes)
        card = {
            "model-labelled trees": sum(box.sentences for box in boxes),
            "model-labelled words": sum(box.words for box in boxes),
            "labelled by": "; ".join(sources),
        }
        return replace(parser, card=parser.card | card)


def _kept_from_the_network(boxes: Sequence[Box]) -> list[Box]:
    """So that the reranker can see its mistakes."""
    return list(boxes[:: -(-len(boxes) // UNSEEN_BOXES)]) if len(boxes) >= 8 * UNSEEN_BOXES else []


def _description(teacher: Parser) -> str:
    return ", ".join(
        f"{key} {teacher.card[key]}" for key in ("name", "preset", "encoder") if key in teacher.card
    )
