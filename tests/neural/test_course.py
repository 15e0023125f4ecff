"""What the network is shown, against the trees that it came from."""

from collections import Counter
from functools import partial

import numpy as np
import pytest
from toy_english import toy_treebank

from rerank.neural.training import course
from rerank.neural.training.batches import WEIGHT, Examples, Labels
from rerank.neural.training.course import Box, Course
from rerank.neural.training.feeds import FormFeed
from rerank.neural.vocabulary import Vocabulary
from rerank.training.shelf import weighted
from rerank.trees.batch import ListBatch
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest

FEED = partial(FormFeed, Vocabulary.of([]))


def test_each_likely_tree_teaches_its_spans_by_its_share():
    texts = "(S (VP (VB Eat) (NP (NN a)) (NN b)))", "(NP (NN Eat) (NN a) (NN b))", "(X (X Eat) (X a) (X b))"
    nbest = NBest.of(list(map(read_tree, texts)))
    lists = ListBatch.of([weighted(nbest.words, nbest, np.array([0.6, 0.2, 0.05]))])
    labels = Labels.of(lists)
    batch = Examples(lists, FEED(lists.sentences), labels).batch(np.array([0]))
    found = Counter()
    for (_, start, end, chain), weight in zip(batch.spans.tolist(), batch.span_weights.tolist(), strict=True):
        found[start, end, " ".join(labels.chains[chain])] += weight
    first = dict.fromkeys([(1, 2, "NP"), (0, 2, "@VP"), (0, 3, "TOP S VP")], 0.75)
    second = dict.fromkeys([(1, 2, ""), (0, 2, "@NP"), (0, 3, "TOP NP")], 0.25)
    assert found == pytest.approx({(0, 1, ""): 1, (2, 3, ""): 1} | first | second)
    assert [labels.tags[tag] for tag in batch.words[:, 2]] == ["VB", *["NN"] * 5]
    assert batch.words[:, 3].tolist() == [0, 0, 0, 2, 2, 2]


def test_an_epoch_shows_every_sentence_and_opens_each_box_once(monkeypatch):
    monkeypatch.setattr(course, "BOXES_A_ROUND", 3)
    gold, opened, boxes = toy_treebank(20), [], []
    for seed in range(1, 9):
        lists = ListBatch.of_trees(toy_treebank(20, seed))
        lists.scores[WEIGHT] = np.ones(20)
        load = partial(lambda seed, lists: opened.append(seed) or lists, seed, lists)
        boxes.append(Box(str(seed), 20, len(lists.words), load))
    lessons = Course(gold, boxes, FEED, (200, 200))
    places = lessons.deal(np.random.default_rng(0))
    shown = sum(len(lessons.batch(place).words) for place in places)
    assert shown == course.words_an_epoch(gold, boxes) and course.repeats_of(gold, boxes) == 2
    assert sorted(opened) == list(range(1, 9)) != opened
