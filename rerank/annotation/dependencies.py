"""Labelled dependencies from a tree, learned from a parser's own trees for a dependency treebank."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from rerank.annotation.arcs import Families
from rerank.annotation.relations import Arcs
from rerank.annotation.sites import batches_of, one_row_each
from rerank.base.batching import owners_of
from rerank.features.nodes import Tree, linked_nodes
from rerank.learn.hashed import MOST_CLASSES, HashedModel, Hashes
from rerank.trees.batch import ListBatch
from rerank.trees.dependencies import ROOT, UNLABELLED, Dependencies, GoldDependencies
from rerank.trees.flat import FlatTree, tag_mask

L1 = 3.0


@dataclass(frozen=True)
class Classifier:
    labels: list[str]
    model: HashedModel

    @classmethod
    def train(cls, features: Hashes, answers: Sequence[str | None], seed: int) -> "Classifier":
        """A row whose answer is None is not learned from."""
        labels = [label for label, _ in Counter(filter(None, answers)).most_common(MOST_CLASSES)] or [
            UNLABELLED
        ]
        numbers = np.array([labels.index(answer) if answer in labels else -1 for answer in answers])
        known = np.flatnonzero(numbers >= 0)
        return cls(
            labels, HashedModel.fit(features, *one_row_each(known, numbers[known]), len(labels), L1, seed)
        )

    def __call__(self, features: Hashes) -> np.ndarray:
        return self.model.scores(features).argmax(axis=1)

    def state(self) -> dict[str, Any]:
        return {"labels": self.labels, "model": self.model.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Classifier":
        return cls(
            list(map(str, state["labels"])), HashedModel.from_state(state["model"], len(state["labels"]))
        )


@dataclass(frozen=True)
class DependencyModel:
    arcs: HashedModel
    relations: Classifier  # of words that have a governor
    tags: Classifier

    @classmethod
    def train(
        cls, trees: Sequence[FlatTree], gold: Sequence[GoldDependencies], seed: int = 0
    ) -> "DependencyModel":
        """Each step learns from what the steps before it predict, as it will have to."""
        batches = [(batch, linked_nodes(batch), gold[some]) for some, batch in batches_of(trees)]
        arc_model = _train_arcs(batches, seed)
        arcs = [_arcs(batch, tree, arc_model) for batch, tree, _ in batches]
        found = np.concatenate(
            [_governors(tree, each) for (_, tree, _), each in zip(batches, arcs, strict=True)]
        )
        wanted = [pair for each in gold for pair in zip(each.governors, each.relations, strict=True)]
        answers = [
            kind if ours == theirs >= 0 else None
            for ours, (theirs, kind) in zip(found.tolist(), wanted, strict=True)
        ]
        parts = [each.relation_features(tree) for (_, tree, _), each in zip(batches, arcs, strict=True)]
        relations = Classifier.train(Hashes.joined(parts), answers, seed)
        parts = [
            each.tag_features(tree, _chosen(relations, features, each))
            for (_, tree, _), each, features in zip(batches, arcs, parts, strict=True)
        ]
        tags = [tag for each in gold for tag in each.universal_tags]
        return cls(arc_model, relations, Classifier.train(Hashes.joined(parts), tags, seed))

    def state(self) -> dict[str, Any]:
        return {"arcs": self.arcs.state(), "relations": self.relations.state(), "tags": self.tags.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "DependencyModel":
        classifiers = (Classifier.from_state(state[part]) for part in ("relations", "tags"))
        return cls(HashedModel.from_state(state["arcs"], 1), *classifiers)


def dependencies_of(trees: ListBatch, model: DependencyModel | None) -> list[Dependencies]:
    """With no model, by the head rules, with no relation but `root` and `dep` and no universal tags."""
    tree = linked_nodes(trees)
    arcs = _arcs(trees, tree, model.arcs if model else None)
    heads, governors = tree["start"][arcs.heads[1:]].tolist(), _governors(tree, arcs).tolist()
    if model:
        chosen = _chosen(model.relations, arcs.relation_features(tree), arcs)
        relations = list(map([*model.relations.labels, ROOT].__getitem__, chosen.tolist()))
        tags = list(map(model.tags.labels.__getitem__, model.tags(arcs.tag_features(tree, chosen)).tolist()))
    else:
        relations, tags = [ROOT if governor < 0 else UNLABELLED for governor in governors], []
    return [
        Dependencies(heads[top:end], governors[first:last], relations[first:last], tags[first:last])
        for (top, end), (first, last) in zip(
            pairwise(trees.bounds.tolist()), pairwise(trees.first_word.tolist()), strict=True
        )
    ]


def _arcs(trees: ListBatch, tree: Tree, model: HashedModel | None) -> Arcs:
    families = Families.of(tree)
    scores = model.scores(families.features(tree)) if model else None
    return Arcs(np.flatnonzero(tag_mask(trees.nodes)) + 1, *families.attach(tree, scores))


def _governors(tree: Tree, arcs: Arcs) -> np.ndarray:
    """Of each word, as a position in its sentence; -1 for none."""
    return tree["end"][arcs.governors[arcs.tags]] - 1


def _chosen(relations: Classifier, features: Hashes, arcs: Arcs) -> np.ndarray:
    return np.where(arcs.governors[arcs.tags] > 0, relations(features), -1)


def _train_arcs(batches: list[tuple[ListBatch, Tree, Sequence[GoldDependencies]]], seed: int) -> HashedModel:
    parts, groups, answers, rows = [], [], [], 0
    for batch, tree, gold in batches:
        families, spans = Families.of(tree), tree[["start", "end"]].tolist()
        sentences, first_child = owners_of(batch.bounds).tolist(), families.first_child.tolist()
        for phrase in np.flatnonzero(np.diff(families.first_row)).tolist():
            children = families.children[first_child[phrase] : first_child[phrase + 1]].tolist()
            for choice in _right_sisters(
                [spans[child] for child in children], gold[sentences[children[0] - 1]]
            ):
                groups.append((rows, rows + len(children)))
                answers.append((rows + choice, 0))
                rows += len(children)
        parts.append(families.features(tree))
    choices, right = np.array([groups, answers], np.int64).reshape(2, -1, 2)
    return HashedModel.fit(Hashes.joined(parts), choices, right, 1, L1, seed)


def _right_sisters(spans: list[tuple[int, int]], gold: GoldDependencies) -> list[int]:
    """For each child, the sister that holds its governor, or else the child that heads the phrase."""
    heads = [gold.head_of(start, end) for start, end in spans]
    root = heads.index(gold.head_of(spans[0][0], spans[-1][1]))
    return [
        next(
            (
                k
                for k, (start, end) in enumerate(spans)
                if start <= gold.governors[head] < end and k != child != root
            ),
            root,
        )
        for child, head in enumerate(heads)
    ]
