"""Binarising, estimating, EM, splitting and merging, and saving grammars."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from brute_force import Enumeration, rule_tables, word_vectors
from random_trees import random_tree
from small_grammars import (
    KINDS,
    QUICK,
    corpus_of,
    random_counts,
    sentence,
    small_stage,
    small_treebank,
    texts,
)

from rerank.formats.model_file import read_model, write_model
from rerank.grammar.backbone import Backbone
from rerank.grammar.counts import NO_SMOOTHING
from rerank.grammar.inside_outside import log_probabilities
from rerank.grammar.latent import Refinement, expected_counts
from rerank.grammar.lexicon import Lexicon
from rerank.grammar.markov import plain_counts
from rerank.grammar.substates import Grammar
from rerank.search.first_stage import FirstStage
from rerank.search.unbinarise import unbinarise
from rerank.trees.batch import ListBatch
from rerank.trees.brackets import read_tree, write_tree
from rerank.trees.flat import NBest
from rerank.trees.interop import as_flat


@pytest.fixture(scope="module")
def corpus():
    return corpus_of(small_treebank(150))


def random_treebank(seed, size=30):
    rng = random.Random(seed)
    return [as_flat(random_tree(rng)) for _ in range(size)]


def derived(backbone, lexicon, trees):
    lists = ListBatch.of_trees(trees)
    return backbone.derive(lists, *lexicon.look_up(lists.sentences)[:2])


def assert_round_trip(trees):
    backbone = Backbone.of(trees)
    graph, roots = derived(backbone, Lexicon.train(trees, backbone.tags), trees)
    for rank, tree in enumerate(trees):
        (back,) = NBest(tree.words, backbone.labels, *unbinarise(backbone, graph, roots[rank : rank + 1]))
        assert write_tree(back) == write_tree(tree)
        np.testing.assert_array_equal(back.nodes[:, 1:], tree.nodes[:, 1:])


@pytest.mark.parametrize("seed", range(20))
def test_unbinarising_undoes_binarising(seed):
    assert_round_trip(random_treebank(seed))


@pytest.mark.parametrize(
    "text",
    [
        "(TOP (A a))",
        "(TOP (A a) (A b) (A c))",
        "(TOP (X (X (X (A a)))))",
        "(TOP (X (X a) (X (X b) (X c))))",
        "(TOP (X (A a) (TOP (A b) (A c))))",
        "(TOP (@X (X (A a) (A b) (A c)) (A d) (A e)))",
    ],
)
def test_odd_trees_survive_binarising(text):
    assert_round_trip([read_tree(text)])


def test_plain_rules_are_relative_frequencies():
    banked = ["(TOP (X (A a) (A b)))", "(TOP (X (A a) (A b) (B c)))", "(TOP (X (A a) (A b)))", "(TOP (A a))"]
    corpus = corpus_of([read_tree(text) for text in banked])
    backbone, grammar = corpus.backbone, plain_counts(corpus).estimate(NO_SMOOTHING)
    rules = [" ".join(backbone.names[s] for s in rule) for rule in [*backbone.binary, *backbone.chains]]
    found = dict(zip(rules, (table.item() for table in rule_tables(backbone, grammar)), strict=True))
    assert found == pytest.approx(
        {"TOP X": 3 / 4, "TOP A": 1 / 4, "X A A": 2 / 3, "X @X B": 1 / 3, "@X A A": 1}
    )


@pytest.mark.parametrize("kind", KINDS)
def test_each_substates_rules_add_up_to_one(kind):
    stage = small_stage(kind)
    for grammar in [stage.plain, *stage.coarser, *stage.grammars]:
        sums = Counter()
        for parent, table in zip(
            stage.backbone.rules[:, 0], rule_tables(stage.backbone, grammar), strict=True
        ):
            sums.update({(parent, x): share for x, share in enumerate(table.sum(axis=(1, 2)))})
        np.testing.assert_allclose(list(sums.values()), 1, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_any_word_can_have_any_tag(kind):
    stage = small_stage(kind)
    words = ["Fish", "fish", "unheard-of", "42", "猫", "=", "^", "x" * 5000]
    for tags in word_vectors(stage.backbone, stage.lexicon, stage.grammars[0], words):
        assert all(np.isfinite(vector).all() and vector.any() for vector in tags)


def test_unknown_words_are_tagged_by_their_endings_and_shapes():
    stems = ["bal", "cor", "dim", "fen", "gol", "hup", "jas", "kem"]
    trees = [read_tree(f"(TOP (A {s}ka) (B {s}mu) (C {s.title()}ka) (D {k}7))") for k, s in enumerate(stems)]
    shares = Lexicon.train(trees, "ABCD").look_up([["zormu", "zorka", "Zorka", "909"]])[2]
    assert shares.argmax(axis=1).tolist() == [1, 0, 2, 3]
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("splits", [1, 2, 5])
def test_the_likelihood_equals_enumeration(splits):
    trees = [tree for tree in small_treebank(40) if len(tree.words) <= 4]
    corpus = corpus_of(trees)
    counts = random_counts(corpus, splits)
    grammar = counts.estimate(NO_SMOOTHING)
    expected = sum(
        Enumeration(corpus.backbone, corpus.lexicon, grammar, tree.words).trees[write_tree(tree)].logprob
        for tree in trees
    )
    assert expected_counts(counts, grammar, corpus.batches)[1] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("splits, rounds", [(1, 25), (2, 25), (5, 4)])
def test_em_never_lowers_the_likelihood(corpus, splits, rounds):
    counts, likelihoods = random_counts(corpus, splits), []
    for _ in range(rounds):
        counts, likelihood = expected_counts(counts, counts.estimate(NO_SMOOTHING), corpus.batches)
        likelihoods.append(likelihood)
    assert np.diff(likelihoods).min() > -1e-3 and likelihoods[-1] > likelihoods[0] + 1


@pytest.mark.parametrize("seed", range(3))
def test_em_never_lowers_the_likelihood_of_random_trees_with_rare_words(seed):
    corpus = corpus_of(random_treebank(seed, 15))
    counts, likelihoods = random_counts(corpus, 2, seed), []
    for _ in range(30):
        counts, likelihood = expected_counts(counts, counts.estimate(NO_SMOOTHING), corpus.batches)
        likelihoods.append(likelihood)
    assert np.diff(likelihoods).min() > -1e-3 and likelihoods[-1] > likelihoods[0] + 1


def unsplit(counts):
    return counts.project(np.zeros((len(counts.sizes), counts.rows.shape[1]), int))


def assert_same_counts(one, other):
    mine, theirs = (np.lexsort([*counts.children.T, counts.rules]) for counts in (one, other))
    np.testing.assert_array_equal(one.sizes, other.sizes)
    np.testing.assert_array_equal(one.rules[mine], other.rules[theirs])
    np.testing.assert_array_equal(one.children[mine], other.children[theirs])
    np.testing.assert_allclose(one.rows[mine], other.rows[theirs], rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(one.entries, other.entries, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("splits", [1, 3, 5])
def test_expected_counts_add_up_to_the_observed_ones(corpus, splits):
    counts = random_counts(corpus, splits)
    expected, _ = expected_counts(counts, counts.estimate(QUICK.smoothing), corpus.batches)
    assert_same_counts(unsplit(expected), plain_counts(corpus))


@pytest.mark.parametrize("splits", [0, 2, 4])
def test_projecting_undoes_splitting(corpus, splits):
    counts = random_counts(corpus, splits)
    halves = counts.split(np.random.default_rng(0), 0.0)
    substates = np.arange(halves.rows.shape[1])
    assert_same_counts(halves.project(np.where(substates < halves.sizes[:, None], substates // 2, 0)), counts)
    before, after = (
        expected_counts(c, c.estimate(NO_SMOOTHING), corpus.batches)[1] for c in (counts, halves)
    )
    assert after == pytest.approx(before, abs=0.01)


def test_a_cycle_splits_then_merges_and_keeps_the_counts(corpus):
    history, rng = [Refinement.start(corpus)], np.random.default_rng(0)
    for _ in range(3):
        history.append(history[-1].refined(rng, QUICK._replace(rarest_row=0)))
        before, after = (refinement.counts for refinement in history[-2:])
        assert before.sizes.sum() < after.sizes.sum() < 2 * before.sizes.sum() - 1
        assert after.sizes[corpus.backbone.root] == 1
        assert_same_counts(unsplit(after), plain_counts(corpus))
    for cycle, earlier in enumerate(history):
        projection = history[-1].after(cycle).counts
        np.testing.assert_array_equal(projection.sizes, earlier.counts.sizes)
        assert_same_counts(unsplit(projection), plain_counts(corpus))


@pytest.mark.parametrize("seed", range(5))
def test_random_grammars_survive_saving(seed, tmp_path):
    trees = random_treebank(seed)
    corpus = corpus_of(trees)
    grammar = random_counts(corpus, seed % 3 + 1, seed).estimate(QUICK.smoothing)
    parts = {"backbone": corpus.backbone, "lexicon": corpus.lexicon, "grammar": grammar}
    write_model(tmp_path / "first", {name: part.state() for name, part in parts.items()})
    state = read_model(tmp_path / "first")
    backbone, lexicon = Backbone.from_state(state["backbone"]), Lexicon.from_state(state["lexicon"])
    loaded = Grammar.from_state(state["grammar"], backbone, lexicon)
    graph, roots = derived(corpus.backbone, corpus.lexicon, trees)
    after = log_probabilities(derived(backbone, lexicon, trees)[0], loaded, roots)
    np.testing.assert_allclose(after, log_probabilities(graph, grammar, roots), atol=0.03)  # float16
    parts = {"backbone": backbone, "lexicon": lexicon, "grammar": loaded}
    write_model(tmp_path / "second", {name: part.state() for name, part in parts.items()})
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_a_first_stage_survives_saving(kind, tmp_path):
    stage = FirstStage.from_state(replace(small_stage(kind), beam=7.5).state())
    write_model(tmp_path / "stage", stage.state())
    loaded = FirstStage.from_state(read_model(tmp_path / "stage"))
    before, after = (each.nbest(sentence(9), 20) for each in (stage, loaded))
    assert loaded.beam == 7.5 and texts(after) == texts(before)
    np.testing.assert_equal(after.scores, before.scores)


def test_a_coarsened_grammar_is_close_and_is_saved_as_it_is():
    stage = small_stage("wide")
    (fine,) = stage.grammars
    coarse = fine.coarsened(4, 3)
    np.testing.assert_allclose(coarse.weights, fine.weights, rtol=0.14, atol=1e-16)
    assert not (coarse.state()["affinity"].view(np.uint16) % 128).any()
    np.testing.assert_equal(type(fine).from_state(coarse.state(), stage.backbone, stage.lexicon), coarse)
