"""Adapts a finished model to the user's trees. Its grammar, lexicalised model and labels stay as they are."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rerank.base.errors import InputError
from rerank.features.index import FeatureIndex
from rerank.neural.network import SpanNetwork
from rerank.neural.training.runs import ADAPTING_EPOCHS, network_trained_further
from rerank.parser import Parser
from rerank.ranking.proposer import Proposer
from rerank.ranking.reranker import Reranker
from rerank.training.card import dev_card, training_card
from rerank.training.checkpoints import fingerprint
from rerank.training.confidence import calibrated
from rerank.training.reranker import NAMED_FEATURES, Example, train_reranker
from rerank.training.steps import Steps
from rerank.trees.flat import PARENT, FlatTree, tag_mask, with_parents

ENOUGH_LISTS = 2000  # for the reranker, so that a large treebank needs fewer folds
_EARLIER = "earlier sparse total"  # a column, while the new weights are fitted
_log = logging.getLogger(__name__)


def check_labels(start: Parser, trees: Sequence[FlatTree]) -> None:
    """Say what becomes of the labels that the model lacks, and refuse trees of another scheme."""
    lacking, nodes = Counter[str](), 0
    for tree in trees:
        for (label, *_), is_tag in zip(tree.nodes.tolist(), tag_mask(tree.nodes).tolist(), strict=True):
            lacking[tree.names[label]] += tree.names[label] not in (start.tags if is_tag else start.labels)
        nodes += len(tree.nodes)
    names = ", ".join(label for label, _ in (+lacking).most_common(6)) + ", …" * (len(+lacking) > 6)
    if 3 * lacking.total() > nodes:
        raise InputError(
            f"the trees follow another scheme than the model, which lacks {names}; train a new model"
        )
    if lacking.total():
        _log.warning(
            "the model lacks %s and will never use them: such phrases are left out of the training trees, "
            "and such tags are not learned (%.1f%% of the nodes)",
            *(names, 100 * lacking.total() / nodes),
        )


@dataclass(frozen=True)
class Adaptation:
    start: Parser
    steps: Steps
    learner: str
    epochs: int | None

    def parser(self) -> Parser:
        """The most adapted model that is no worse on dev than the one that it began with."""
        start, trees, before = self.start, self.steps.plan.trees, self.start.proposer
        assert before
        after = self._trained_on(trees)
        dev_before = self.steps.dev_lists(before)
        dev_after = dev_before if after is before else self.steps.dev_lists(after)
        earlier = dev_card(start.reranker, dev_before)["dev F1"]["reranked"]
        choices = [
            (after, self._reranker(dev_after), dev_after),
            (after, start.reranker, dev_after),
            (before, start.reranker, dev_before),
        ]
        cards = ((proposer, reranker, self._card(reranker, dev), dev) for proposer, reranker, dev in choices)
        proposer, reranker, card, dev = next(
            each for each in cards if each[2]["dev F1"]["reranked"] >= earlier
        )
        adapted = ["network"] * (proposer is not before) + ["reranker"] * (reranker is not start.reranker)
        if not adapted:
            _log.warning(
                "adapting made the model worse on the dev trees, so it is saved with its old weights"
            )
        name = start.card.get("name", "a model of the user's")
        history = {"adapted from": name, "parts adapted": adapted, "dev F1 before adapting": earlier}
        kept = {
            key: value
            for key, value in start.card.items()
            if key != "name" and not key.startswith(("dev F1", "tuned"))
        }
        return calibrated(
            replace(start, proposer=proposer, reranker=reranker, card=kept | card | history), dev
        )

    def _card(self, reranker: Reranker, dev: list[Example]) -> dict[str, Any]:
        return training_card(reranker, self.learner, self.steps.plan.seed, self.steps.plan.trees, dev)

    def _trained_on(self, trees: Sequence[FlatTree]) -> Proposer:
        proposer, epochs = self.start.proposer, self.epochs or ADAPTING_EPOCHS
        assert proposer
        if not isinstance(network := proposer.first_stage.guide, SpanNetwork):
            return proposer
        known = [_with_only(tree, self.start.labels) for tree in trees]
        step = f"adapted.{fingerprint(epochs, [known])}"
        state = self.steps.fitted(
            step, "training the network", epochs, lambda run: network_trained_further(network, known, run)
        )
        return proposer.guided_by(network.with_layers(state), proposer.first_stage.guide_weight)

    def _reranker(self, dev: list[Example]) -> Reranker:
        """Corrections to the old weights, fitted on lists from networks that have not seen their trees."""
        old, plan, examples = self.start.reranker, self.steps.plan, list[Example]()
        for fold in plan.folds:
            if len(examples) < ENOUGH_LISTS:
                unseen = replace(self.steps, dev=list(plan.trees[plan.left_out(fold)]))
                examples += unseen.dev_lists(self._trained_on(plan.kept(fold)))
        training, tuning = (
            [
                (tree, replace(nbest, scores=nbest.scores | {_EARLIER: old.sparse_score(nbest)}))
                for tree, nbest in lists
            ]
            for lists in (examples, dev)
        )
        new = train_reranker(
            training,
            tuning,
            learner=self.learner,
            families=old.families,
            functions=old.functions,
            seed=plan.seed,
            jobs=self.steps.jobs,
            progress=self.steps.progress,
        )
        return _joined(old, new)


def _with_only(tree: FlatTree, labels: Sequence[str]) -> FlatTree:
    rows = zip(tree.nodes[:, :PARENT].tolist(), tag_mask(tree.nodes).tolist(), strict=True)
    nodes = with_parents(node for node, is_tag in rows if is_tag or tree.names[node[0]] in labels)
    return replace(tree, nodes=nodes, functions=None)


def _joined(old: Reranker, new: Reranker) -> Reranker:
    """One table of sparse weights in place of the new one and the old one's total."""
    place, keys = new.columns.index(_EARLIER), np.union1d(old.index.keys, new.index.keys)
    weights, names = np.zeros(len(keys)), dict[int, str]()
    for part, scale in ((old, new.column_weights[place]), (new, new.scale)):
        columns = np.searchsorted(keys, part.index.keys)
        weights[columns] += scale * part.weights.astype(float)
        names |= {int(columns[column]): name for column, name in part.names.items()}
    strongest = sorted(sorted(names, key=lambda column: -abs(weights[column]))[:NAMED_FEATURES])
    return replace(
        new,
        index=FeatureIndex(keys),
        weights=weights.clip(-6e4, 6e4).astype(np.float16),
        scale=1.0,
        columns=new.columns[:place] + new.columns[place + 1 :],
        column_weights=np.delete(new.column_weights, place),
        names={column: names[column] for column in strongest},
    )
