"""Every parse has the tags and spans that were asked for."""

import math
import random

import numpy as np
import pytest
from brute_force import Enumeration
from nltk import Tree
from small_grammars import guided, sentence, small_stage, texts
from toy_english import toy_treebank
from toy_parsers import assert_sound, brackets, parser_of

from rerank import InputError
from rerank.search.constraints import Constraints
from rerank.search.first_stage import MAX_WORDS
from rerank.text.sentence import Sentence
from rerank.trees.interop import to_nltk

TOKENS = ["I", "ate", "pizza", "with", "cheese", "."]


def one_of(label, wanted):
    return label != "TOP" if wanted is None else label in ([wanted] if isinstance(wanted, str) else wanted)


def obeys(tree, tags, spans):
    found, tagged = brackets(tree), tree.pos()
    return all(one_of(tagged[position][1], wanted) for position, wanted in tags.items()) and all(
        any(bracket[:2] == (start, end) and one_of(bracket[2], wanted) for bracket in found)
        for start, end, wanted in spans
    )


def random_constraints(rng, length, tags, labels, most=3):
    labels = [label for label in labels if label != "TOP"]
    spans = []
    for _ in range(rng.randint(0, most)):
        start, end = sorted(rng.sample(range(length + 1), 2))
        if not any(start < a < end < b or a < start < b < end for a, b, _ in spans):
            spans.append((start, end, rng.choice([None, None, rng.choice(labels), rng.sample(labels, 2)])))
    positions = rng.sample(range(length), min(length, rng.randint(0, most - 1)))
    return {position: rng.choice([rng.choice(tags), rng.sample(tags, 2)]) for position in positions}, spans


@pytest.mark.parametrize("kind", ["pcfg", "trained", "guided"])
def test_constraints_leave_exactly_the_trees_that_obey_them(kind):
    stage = guided(small_stage("trained")) if kind == "guided" else small_stage(kind)
    rng, words, backbone, outcomes = random.Random(0), sentence(6), stage.backbone, set()
    every_tree = Enumeration(backbone, stage.lexicon, stage.grammars[0], words).trees
    trees = {text: Tree.fromstring(text) for text in every_tree}
    for _ in range(40):
        tags, spans = random_constraints(rng, len(words), backbone.tags, backbone.phrases)
        constraints = Constraints.checked(backbone, len(words), tags, spans)
        expected = {text for text, tree in trees.items() if obeys(tree, tags, spans)}
        assert set(texts(stage.nbest(words, len(trees), math.inf, constraints) or ())) == expected
        narrow = set(texts(stage.nbest(words, 5, 0.5, constraints) or ()))
        assert narrow <= expected and bool(narrow) == bool(expected)
        outcomes.add(bool(expected))
    assert outcomes == {False, True}


@pytest.mark.parametrize("kind", ["pcfg", "classic", "guided"])
def test_every_parse_obeys_random_constraints(parser, kind):
    parser, rng, statuses = parser_of(kind, parser), random.Random(1), set()
    for gold in toy_treebank(60, seed=5):
        tags, spans = random_constraints(rng, len(gold.words), parser.tags, parser.labels)
        result = parser.parse(gold.words, first_stage=rng.random() < 0.3, tags=tags, spans=spans)
        assert_sound(result, gold.words)
        assert all(obeys(parse.tree, tags, spans) for parse in result.parses)
        statuses.add(result.status)
    assert statuses == {"ok", "fallback"}


@pytest.mark.parametrize("kind", ["pcfg", "classic"])
def test_a_trees_own_tags_and_spans_bring_it_back(parser, trees, kind):
    parser = parser_of(kind, parser)
    for gold in map(to_nltk, trees[:8]):
        tags = {position: tag for position, (_, tag) in enumerate(gold.pos())}
        result = parser.parse(gold.leaves(), tags=tags, spans=brackets(gold))
        assert result.status == "ok" and gold in [parse.tree for parse in result.parses]


def test_the_fallback_past_the_length_limit_obeys_constraints(parser):
    rng, tokens = random.Random(2), ["dogs"] * (MAX_WORDS + 1)
    for _ in range(5):
        tags, spans = random_constraints(rng, len(tokens), parser.tags, parser.labels, most=30)
        result = parser.parse(tokens, tags=tags, spans=spans)
        assert_sound(result, tokens)
        assert result.status == "fallback" and obeys(result.tree, tags, spans)


def test_a_sentences_own_tags_are_obeyed_in_batches(parser):
    plain = Sentence.of(["I", "saw", "dogs", "."])
    (result,) = parser.parse_many([Sentence(plain.tokens, plain.offsets, {1: "VBZ"})], jobs=1)
    assert all(obeys(parse.tree, {1: "VBZ"}, []) for parse in result.parses)


def test_constraints_may_be_lazy_or_hold_numpy_numbers(parser):
    spans = ((np.int64(2), np.int32(5), "NP") for _ in range(2))
    result = parser.parse(TOKENS, tags={np.int64(2): "NNS"}, spans=spans)
    assert result.status == "ok" and obeys(result.tree, {2: "NNS"}, [(2, 5, "NP")])


@pytest.mark.parametrize(
    "constraints, named",
    [
        ({"tags": {2: "NOUN"}}, "NOUN"),
        ({"tags": {2: "NP"}}, "'NP'"),
        ({"tags": {2: ["NN", "NOUN"]}}, "NOUN"),
        ({"tags": {6: "NN"}}, "token 6"),
        ({"tags": {-1: "NN"}}, "token -1"),
        ({"tags": {"pizza": "NN"}}, "pizza"),
        ({"spans": [(2, 5, "DP")]}, "DP"),
        ({"spans": [(2, 5, "NN")]}, "'NN'"),
        ({"spans": [(2, 5, "@NP")]}, "@NP"),
        ({"spans": [(2, 5, "TOP")]}, r"\(2, 5\)"),
        ({"spans": [(2, 2, None)]}, r"\(2, 2\)"),
        ({"spans": [(4, 2, None)]}, r"\(4, 2\)"),
        ({"spans": [(2, 7, None)]}, r"\(2, 7\)"),
        ({"spans": [(-1, 2, None)]}, r"\(-1, 2\)"),
        ({"spans": [(1.5, 3, None)]}, r"\(1.5, 3\)"),
        ({"spans": [(2, 5, "NP"), (0, 1, None), (1, 3, None)]}, r"\(1, 3\) and \(2, 5\)"),
    ],
)
def test_bad_constraints_are_named(parser, constraints, named):
    with pytest.raises(InputError, match=named):
        parser.parse(TOKENS, **constraints)


@pytest.mark.parametrize(
    "constraints, named",
    [({"spans": [(2, 5)]}, r"\(2, 5\)"), ({"tags": {2: 7}}, "7"), ({"tags": ["PRP", "VBD"]}, "tags")],
)
def test_constraints_of_the_wrong_form_are_named(parser, constraints, named):
    with pytest.raises(InputError, match=named):
        parser.parse(TOKENS, **constraints)


def test_given_tags_add_to_a_sentences_own(parser):
    plain = Sentence.of(TOKENS)
    tree = parser.parse(Sentence(plain.tokens, plain.offsets, {1: "VBZ"}), tags={0: "NNP"}).tree
    assert [tag for _, tag in tree.pos()[:2]] == ["NNP", "VBZ"]
