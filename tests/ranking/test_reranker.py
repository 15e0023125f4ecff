import pickle
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from rerank.base.errors import InputError
from rerank.features.families import FAMILIES
from rerank.formats.model_file import read_model, write_model
from rerank.learn.linear import LEARNERS
from rerank.ranking.order import softmax
from rerank.ranking.reranker import Reranker
from rerank.training.reranker import refit_columns, train_reranker
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest

ON_VERB, ON_NOUN = 0, 1
WIDE, NARROW = 0, 1  # whether the adjective covers both nouns


def example(texts, right):
    """The first stage always prefers the first reading."""
    trees = [read_tree(text) for text in texts]
    return trees[right], NBest.of(trees, {"logprob": np.array([-20.0, -20.5])})


def meal(verb, food, other, right):
    start, phrase = f"(TOP (S (NP (PRP I)) (VP (VBD {verb})", f"(PP (IN with) (NP (NN {other})))"
    return example(
        [f"{start} (NP (NN {food})) {phrase})))", f"{start} (NP (NP (NN {food})) {phrase}))))"], right
    )


def pets(adjective, first, second, right):
    one, other = f"(NNS {first})", f"(CC and) (NP (NNS {second}))"
    wide = f"(TOP (NP (JJ {adjective}) (NP (NP {one}) {other})))"
    return example([wide, f"(TOP (NP (NP (JJ {adjective}) {one}) {other}))"], right)


def pets_with_two_adjectives(adjectives, first, second):
    """Here the conjuncts are of equal length only if the first adjective is inside the first of them."""
    a, b = (f"(JJ {word})" for word in adjectives)
    other = f"(CC and) (NP {b} (NNS {second}))"
    wide = f"(TOP (NP {a} (NP (NP (NNS {first})) {other})))"
    return example([wide, f"(TOP (NP (NP {a} (NNS {first})) {other}))"], NARROW)


MEALS = [
    meal(verb, food, other, ON_NOUN if other in ("cheese", "sauce") else ON_VERB)
    for verb, food, other in product(
        ("ate", "had", "shared"), ("pasta", "rice", "soup", "bread"), ("cheese", "sauce", "forks", "gusto")
    )
]


def winner(reranker, item):
    return int(reranker.score(item[1]).argmax())


@pytest.fixture(scope="module")
def reranker():
    return train_reranker(MEALS[:45], MEALS[36:])


@pytest.mark.parametrize("learner", LEARNERS)
def test_learns_both_readings_of_ate_pizza_with_cheese(learner):
    reranker = train_reranker(MEALS[:45], MEALS[36:], learner=learner)
    assert winner(reranker, meal("ate", "pizza", "cheese", ON_NOUN)) == ON_NOUN
    assert winner(reranker, meal("ate", "pizza", "forks", ON_VERB)) == ON_VERB


def test_conjunct_lengths_decide_healthy_dogs_and_cats():
    nouns = list(permutations(("mice", "rats", "birds", "fish"), 2))
    treebank = [pets("wild", *pair, WIDE) for pair in nouns]
    treebank += [pets_with_two_adjectives(("wild", "tame"), *pair) for pair in nouns]
    short = pets("healthy", "dogs", "cats", WIDE)
    long = pets_with_two_adjectives(("healthy", "sick"), "dogs", "cats")
    basic = ("head_pairs", "word_projections", "right_branch")  # these see the same choice in both phrases
    for families in (FAMILIES, (*basic, "conjunct_lengths")):
        reranker = train_reranker(treebank, treebank, families=families)
        assert (winner(reranker, short), winner(reranker, long)) == (WIDE, NARROW)
    for item, best, other in ((short, WIDE, NARROW), (long, NARROW, WIDE)):
        reasons = reranker.explain(item[1], best, other)
        assert "words longer than the one before" in reasons[0][0]
    without = train_reranker(treebank, treebank, families=basic)
    assert winner(without, short) == winner(without, long)


def test_either_reading_of_healthy_dogs_and_cats_can_be_learned():
    for reading in (WIDE, NARROW):
        treebank = [pets("wild", *pair, reading) for pair in permutations(("mice", "rats", "birds"), 2)]
        reranker = train_reranker(treebank, treebank, families=["conjunct_lengths"])
        assert reranker.explain(pets("healthy", "dogs", "cats", reading)[1], reading, 1 - reading)[0][1] > 0
        assert winner(reranker, pets("healthy", "dogs", "cats", reading)) == reading


def test_scores_are_the_matrix_times_the_weights_and_reasons_add_up(reranker):
    nbest = meal("ate", "pizza", "cheese", ON_NOUN)[1]
    scores = reranker.score(nbest)
    assert reranker.matrix(nbest) @ np.append(reranker.weights, reranker.column_weights) == pytest.approx(
        scores
    )
    assert reranker.score(nbest.take(np.array([1]))) == pytest.approx(scores[1:])
    reasons = dict(reranker.explain(nbest, ON_NOUN, ON_VERB))
    assert sum(reasons.values()) == pytest.approx(scores[ON_NOUN] - scores[ON_VERB])
    assert reasons["attachment to a NN: with cheese"] > 0
    assert softmax(scores, nbest.first_candidate, reranker.temperature).sum() == pytest.approx(1)


def test_strongest_features_carry_their_own_names(reranker):
    weights = dict(reranker.strongest(2000))
    reasons = dict(reranker.explain(MEALS[0][1], ON_NOUN, ON_VERB))
    assert weights["attachment to a NN: with cheese"] == pytest.approx(
        reasons["attachment to a NN: with cheese"]
    )
    assert [name for name, _ in reranker.strongest(1)] == ["score: logprob"]


def test_a_feature_needs_five_sentences():
    for sentences, features in ((4, 0), (5, 2)):
        treebank = [pets("wild", "mice", "rats", NARROW)] * sentences
        assert len(train_reranker(treebank, treebank, families=["conjunct_lengths"]).index) == features


def test_max_features_and_the_same_model_for_any_number_of_threads():
    one, two = (train_reranker(MEALS, MEALS, max_features=20, jobs=jobs) for jobs in (1, 2))
    assert len(one.index) == 20
    assert np.array_equal(one.weights, two.weights) and one.names == two.names


def test_lists_that_teach_nothing_still_give_a_model():
    gold, nbest = MEALS[0]
    single = [(gold, nbest.take(np.array([0])))]
    assert np.isfinite(train_reranker(single, single).score(nbest)).all()
    with pytest.raises(InputError, match="at least one list"):
        train_reranker([], single)


def test_saving_and_pickling_keep_every_score(reranker, tmp_path):
    write_model(tmp_path / "m", {"reranker": reranker.state()})
    for copy in (
        Reranker.from_state(read_model(tmp_path / "m")["reranker"]),
        pickle.loads(pickle.dumps(reranker)),
    ):
        assert np.array_equal(copy.score(MEALS[0][1]), reranker.score(MEALS[0][1]))
        assert copy.strongest(9) == reranker.strongest(9)


@pytest.mark.parametrize(
    "damage",
    [
        {"weights": np.zeros(3, np.float16)},
        {"key_gaps": np.zeros(3, np.uint32)},
        {"column_weights": np.array([np.nan])},
        {"temperature": 0},
        {"names": [[10**9, "x"]]},
        {"families": ["no_such"]},
        {"columns": None},
    ],
)
def test_a_damaged_state_is_refused(reranker, damage):
    with pytest.raises(ValueError):
        Reranker.from_state(reranker.state() | damage)


def edible_on_noun(tree):
    inside = [phrase for phrase in tree.subtrees() if phrase.label() == "NP" and len(phrase) == 2]
    return [f"{phrase.leaves()[-1]} in a noun phrase" for phrase in inside]


def depth(tree):
    return {"height": tree.height() / 10}


def test_users_functions_are_learned_explained_and_asked_for_by_name():
    reranker = train_reranker(MEALS, MEALS, families=(), functions=[edible_on_noun, depth])
    assert [winner(reranker, item) for item in MEALS[:4]] == [ON_NOUN, ON_NOUN, ON_VERB, ON_VERB]
    reasons = dict(reranker.explain(MEALS[0][1], ON_NOUN, ON_VERB))
    assert reasons["edible_on_noun: cheese in a noun phrase"] > 0
    loaded = Reranker.from_state(reranker.state(), [depth, edible_on_noun])
    assert np.array_equal(loaded.score(MEALS[0][1]), reranker.score(MEALS[0][1]))
    with pytest.raises(InputError, match="edible_on_noun"):
        Reranker.from_state(reranker.state(), [depth])


@pytest.mark.parametrize("result", [None, 3, "name", {"x": float("nan")}, {"x": "NP"}])
def test_a_function_with_a_bad_result_is_named(result):
    with pytest.raises(InputError, match="<lambda>"):
        train_reranker(MEALS, MEALS, functions=[lambda tree: result])


def test_a_foreign_score_is_weighed_only_by_a_model_trained_on_one(reranker):
    gold, nbest = MEALS[0]
    both = replace(nbest, scores=nbest.scores | {"foreign": np.array([99.0, 0])})
    assert np.array_equal(reranker.score(both), reranker.score(nbest))
    theirs = [(gold, replace(nbest, scores={"foreign": np.array([-9.0, -1])}))]
    model = train_reranker(theirs, theirs)
    assert model.score(both).argmax() == 0 and model.score(theirs[0][1]).argmax() == 1
    assert np.ptp(model.score(nbest)) == 0


def test_an_impossible_score_stays_finite(reranker):
    for column in ([-np.inf, -3.0], [-np.inf, np.nan]):
        assert np.isfinite(reranker.score(replace(MEALS[0][1], scores={"logprob": np.array(column)}))).all()


def test_the_second_fit_learns_to_trust_a_new_column(reranker):
    rng, held_out = np.random.default_rng(0), []
    for right in rng.integers(2, size=200):
        gold, nbest = meal("ate", "pizza", rng.choice(["cheese", "forks"]), right)
        network = 3.0 * (np.arange(2) == right) + rng.normal(size=2)
        held_out.append((gold, replace(nbest, scores=nbest.scores | {"network": network})))
    refitted = refit_columns(reranker, held_out)
    assert refitted.columns == ("logprob", "network")
    right = [
        np.array_equal(nbest[winner(refitted, (gold, nbest))].nodes[:, 1:], gold.nodes[:, 1:])
        for gold, nbest in held_out
    ]
    confidence = [
        softmax(refitted.score(nbest), nbest.first_candidate, refitted.temperature).max()
        for _, nbest in held_out
    ]
    assert np.mean(right) > 0.9
    assert np.mean(confidence) == pytest.approx(np.mean(right), abs=0.02)
