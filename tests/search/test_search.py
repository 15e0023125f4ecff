"""The chart, forests and k-best lists against brute force, and the search at its limits."""

import math
from functools import cache

import nltk
import numpy as np
import pytest
from brute_force import Edge, Enumeration, posterior_scores, rule_tables, word_vectors
from small_grammars import KINDS, corpus_of, guided, sentence, small_stage, stage_of, texts

from rerank.base.batching import bounds_of
from rerank.grammar.hypergraph import ITEM_END, NO_CHAIN, WORD, Forests
from rerank.grammar.inside_outside import edge_posteriors, inside
from rerank.grammar.markov import markov_grammar
from rerank.search.chart import NO_GATES, ChartGrammar, open_steps
from rerank.search.constraints import UNCONSTRAINED
from rerank.search.edge_scores import EDGE_COLUMNS, LEAST_POSTERIOR
from rerank.search.first_stage import MAX_WORDS
from rerank.search.forest import Joins, build_forests
from rerank.search.sentences import Sentences
from rerank.trees.batch import ListBatch
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest

OFF = math.inf
EVERY_TREE = 5000
LENGTHS = [1, 2, 3, 5, 7]


@cache
def enumerated(kind, length):
    stage = small_stage(kind)
    return [
        Enumeration(stage.backbone, stage.lexicon, grammar, sentence(length)) for grammar in stage.grammars
    ]


def chart_steps(stage, words, threshold):
    probabilities = np.array([table.sum() for table in rule_tables(stage.backbone, stage.plain)])
    weights = np.exp(stage.lexicon.look_up([words])[1])
    return open_steps(ChartGrammar.of(stage.backbone, probabilities), weights, NO_GATES, threshold)


def whole_forest(stage, words):
    joins = Joins.of(stage.backbone, np.zeros(len(stage.backbone.rules)))
    steps, sentences = (
        chart_steps(stage, words, 0.0),
        Sentences.of(stage.lexicon, [words], [OFF], UNCONSTRAINED),
    )
    return build_forests(joins, steps, bounds_of([len(steps.places)]), -sentences.beams, sentences).graph


def posteriors_of(forest, grammar):
    return edge_posteriors(Forests(forest, bounds_of([len(forest.items)])), grammar, np.zeros(1))


def named_edges(backbone, forest):
    for head, (rule, left, right, _) in zip(forest.heads, forest.edges.tolist(), strict=True):
        symbol, start, end = forest.items[head].tolist()
        if right >= 0:
            yield Edge(
                "rule", tuple(backbone.binary[rule].tolist()), start, end, forest.items[left, ITEM_END]
            )
        elif rule in (WORD, NO_CHAIN):
            yield Edge("tag" if rule == WORD else "step", (symbol,), start, end)
        else:
            yield Edge("step", backbone.chains[rule - len(backbone.binary)], start, end)


def opened_edges(backbone, opened):
    return [
        Edge("step", backbone.step_symbols[step], start, end) for start, end, step in opened.places.tolist()
    ]


def assert_chart_keeps_the_likely_steps(stage, words, posteriors):
    for threshold in 10 ** -np.arange(0.1, 8, 0.3):
        kept = set(opened_edges(stage.backbone, chart_steps(stage, words, threshold)))
        surely, perhaps = (
            {edge for edge, posterior in posteriors.items() if edge.kind == "step" and posterior > bound}
            for bound in (threshold * 1.001, threshold * 0.999)
        )
        assert surely <= kept <= perhaps


@pytest.mark.parametrize("length", LENGTHS)
def test_chart_equals_enumeration(length):
    stage, words = small_stage("pcfg"), sentence(length)
    truth = Enumeration(stage.backbone, stage.lexicon, stage.plain, words)
    assert_chart_keeps_the_likely_steps(stage, words, truth.posteriors)
    opened = chart_steps(stage, words, 0.0)
    for edge, inner, outer in zip(
        opened_edges(stage.backbone, opened), opened.inner, opened.outer, strict=True
    ):
        bottom = False, edge.symbols[-1], edge.start, edge.end
        above = sum(tree.vector[0] for tree in truth.upper(edge.symbols[0], edge.start, edge.end))
        below = sum(tree.vector[0] for tree in truth.lower(*bottom[1:]))
        posterior = sum(share for other, share in truth.posteriors.items() if other.item == bottom)
        assert (inner, outer) == pytest.approx((math.log(above), math.log(posterior / below)), abs=1e-3)


@pytest.mark.parametrize("length", [15, 16, 17, 18, 33, 35])
def test_chart_equals_the_hypergraph_passes_where_spans_outnumber_lanes(length):
    stage, words = small_stage("pcfg"), sentence(length)
    forest = whole_forest(stage, words)
    posteriors = posteriors_of(forest, stage.plain).tolist()
    by_edge = dict(zip(named_edges(stage.backbone, forest), posteriors, strict=True))
    assert_chart_keeps_the_likely_steps(stage, words, by_edge)
    total = inside(forest, stage.plain).log_scale[len(forest.items) - 1]
    assert chart_steps(stage, words, 0.0).inner[-1] == pytest.approx(total, abs=1e-3)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("kind", KINDS)
def test_inside_scores_and_posteriors_equal_enumeration(kind, length):
    stage = small_stage(kind)
    forest = whole_forest(stage, sentence(length))
    edges = list(named_edges(stage.backbone, forest))
    for grammar, truth in zip(stage.grammars, enumerated(kind, length), strict=True):
        total = inside(forest, grammar).log_scale[len(forest.items) - 1]
        assert total == pytest.approx(math.log(truth.total), abs=1e-4)
        assert len(set(edges)) == len(edges) and set(truth.posteriors) <= set(edges)
        expected = [truth.posteriors.get(edge, 0) for edge in edges]
        np.testing.assert_allclose(posteriors_of(forest, grammar), expected, rtol=1e-3, atol=1e-20)


@pytest.mark.parametrize("k", [1, 7, EVERY_TREE])
@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("kind", KINDS)
def test_k_best_equals_enumeration(kind, length, k):
    stage, truths = small_stage(kind), enumerated(kind, length)
    nbest = stage.nbest(sentence(length), k, OFF)
    found = texts(nbest)
    assert len(set(found)) == len(found) == min(k, len(truths[0].trees))
    for column, truth in zip(stage.columns, truths, strict=False):
        np.testing.assert_allclose(nbest.scores[column], [truth.trees[t].logprob for t in found], atol=1e-3)
    if stage.latent:
        scores = posterior_scores(truths, LEAST_POSTERIOR)
        columns = np.column_stack([nbest.scores[column] for column in EDGE_COLUMNS])
        np.testing.assert_allclose(columns, [scores[text] for text in found], atol=1e-3)
        chosen_by, ordered_by, everything = "variational", "max_rule", [row[0] for row in scores.values()]
    else:
        chosen_by, ordered_by, everything = (
            "logprob",
            "logprob",
            [t.logprob for t in truths[0].trees.values()],
        )
    np.testing.assert_allclose(np.sort(nbest.scores[chosen_by]), np.sort(everything)[-k:], atol=1e-3)
    assert (np.diff(nbest.scores[ordered_by]) <= 0).all()


def test_the_enumerated_sentences_are_ambiguous_and_have_long_chains():
    trees = enumerated("pcfg", 7)[0].trees
    assert 200 < len(trees) < EVERY_TREE
    assert any(len(edge.symbols) > 2 for tree in trees.values() for edge in tree.edges if edge.kind == "step")
    assert small_stage("pcfg").grammars[0].sizes.max() > 2


@pytest.mark.parametrize("latent", [False, True])
@pytest.mark.parametrize("k", [1, 2, 41, 42, 43, 1000])
def test_tied_trees_each_come_once(k, latent):
    corpus = corpus_of([read_tree("(TOP (X (X (X (A a)) (X (A a))) (X (A a))))")])
    stage, words = stage_of(corpus, [markov_grammar(corpus)], latent), ["a"] * 6
    truth = Enumeration(stage.backbone, stage.lexicon, stage.grammars[0], words)
    nbest = stage.nbest(words, k, OFF)
    assert len(truth.trees) == 42  # the fifth Catalan number
    assert len(nbest) == len(set(texts(nbest)) & set(truth.trees)) == min(k, 42)
    np.testing.assert_allclose(nbest.scores["logprob"], math.log(truth.total / 42), atol=1e-4)


def nltk_grammar(stage, words):
    """Substates spelled out, with nonterminals above and below a span's chain. Words are positions."""
    backbone, grammar, productions = stage.backbone, stage.grammars[0], []

    def add(parent, children, probability):
        children = [child if isinstance(child, str) else nltk.Nonterminal(child) for child in children]
        productions.append(nltk.ProbabilisticProduction(nltk.Nonterminal(parent), children, prob=probability))

    for (parent, left, right), table in zip(
        backbone.rules.tolist(), rule_tables(backbone, grammar), strict=True
    ):
        for x, y, z in np.argwhere(table).tolist():
            if right < 0:
                add(("above", parent, x), [("below", left, y)], table[x, y, z])
            else:
                add(("below", parent, x), [("above", left, y), ("above", right, z)], table[x, y, z])
    for symbol, size in enumerate(grammar.sizes):
        for x in range(size):
            add(("above", symbol, x), [("below", symbol, x)], 1.0)
    for position, tags in enumerate(word_vectors(backbone, stage.lexicon, grammar, words)):
        for tag, vector in enumerate(tags):
            for x, probability in enumerate(vector):
                add(("below", tag, x), [str(position)], probability)
    return nltk.CFG(nltk.Nonterminal(("above", backbone.root, 0)), productions, calculate_leftcorners=False)


@pytest.mark.parametrize("length", [1, 4, 7, 9])
def test_best_tree_is_as_likely_as_nltks_viterbi_parse(length):
    stage, words = small_stage("pcfg"), sentence(length, seed=1)
    (best,) = nltk.ViterbiParser(nltk_grammar(stage, words)).parse([str(k) for k in range(length)])
    assert stage.nbest(words, 1, OFF).scores["logprob"][0] == pytest.approx(math.log(best.prob()), abs=1e-4)


@pytest.mark.parametrize("beam", [1e-3, 2.0, 5.0])
@pytest.mark.parametrize("kind", KINDS)
def test_a_narrow_beam_loses_trees_but_keeps_their_true_probabilities(kind, beam):
    trees = enumerated(kind, 6)[0].trees
    nbest = small_stage(kind).nbest(sentence(6), EVERY_TREE, beam)
    assert 0 < len(set(texts(nbest))) == len(nbest) < len(trees)
    np.testing.assert_allclose(nbest.scores["logprob"], [trees[t].logprob for t in texts(nbest)], atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_given_trees_get_the_scores_that_they_have_in_the_list(kind):
    stage = small_stage(kind)
    nbest = stage.nbest(sentence(12), 30)
    again = stage.scores_of(NBest.of([read_tree(text) for text in texts(nbest)]))
    for column in stage.columns:
        np.testing.assert_allclose(again[column], nbest.scores[column], atol=1e-3)


def network_score(backbone, guide, words, tree):
    spans, _, _, potential, chains, tags, _ = guide.score([words], [0])
    score = 0.0
    for edge in tree.edges:
        names = [backbone.names[symbol] for symbol in edge.symbols]
        if edge.kind == "tag":
            score += tags[edge.start, guide.tags.index(names[0])]
        elif edge.kind == "step":
            span = spans.tolist().index([edge.start, edge.end])
            chain = tuple(name for name in names if name not in backbone.tags)
            score += potential[span] + chains[span, guide.chains.index(chain)]
    return score


@pytest.mark.parametrize("length", [1, 2, 5])
@pytest.mark.parametrize("kind", ["pcfg", "trained"])
def test_a_guide_adds_its_column_and_leaves_log_probabilities_alone(kind, length):
    stage, words, trees = guided(small_stage(kind)), sentence(length), enumerated(kind, length)[0].trees
    nbest = stage.nbest(words, EVERY_TREE, OFF)
    assert sorted(texts(nbest)) == sorted(trees)
    expected = [network_score(stage.backbone, stage.guide, words, trees[text]) for text in texts(nbest)]
    np.testing.assert_allclose(nbest.scores["network"], expected, atol=1e-3)
    np.testing.assert_allclose(nbest.scores["logprob"], [trees[t].logprob for t in texts(nbest)], atol=1e-3)
    if stage.latent:
        np.testing.assert_allclose(stage.scores_of(nbest)["network"], expected, atol=1e-3)


def test_a_guide_closes_the_spans_that_it_finds_unlikely():
    trees = enumerated("trained", 6)[0].trees
    likely = {(edge.start, edge.end) for edge in max(trees.values(), key=lambda tree: tree.logprob).edges}
    nbest = guided(small_stage("trained"), likely).nbest(sentence(6), 50)
    assert {(edge.start, edge.end) for text in texts(nbest) for edge in trees[text].edges} == likely


def test_the_chart_takes_over_when_the_guide_leaves_no_parse():
    stage = guided(small_stage("trained"), {(0, 6), *((k, k + 1) for k in range(6))})
    assert set(texts(stage.nbest(sentence(6), 50))) <= set(enumerated("trained", 6)[0].trees)


@pytest.mark.parametrize("kind", ["pcfg", "trained"])
def test_400_words_do_not_underflow(kind):
    stage, words = small_stage(kind), sentence(400)
    nbest = stage.nbest(words, 50)
    assert len(set(texts(nbest))) == 50 and all(len(tree.tags) == 400 for tree in nbest)
    assert all(np.isfinite(column).all() for column in nbest.scores.values())
    assert nbest.scores["logprob"].min() > -4000 and nbest.scores["logprob"].max() < math.log(1e-300)


@pytest.mark.parametrize("beam", [1e-3, 3.0, 9.0])
@pytest.mark.parametrize("kind", [*KINDS, "guided", "badly guided"])
def test_a_list_is_the_same_alone_and_in_any_batch(kind, beam):
    stage = small_stage(kind if kind in KINDS else "trained")
    if "guided" in kind:  # the bad guide leaves most sentences to the chart
        few = {(0, 6), (0, 2), *((k, k + 1) for k in range(30)), *((0, k) for k in range(1, 30))}
        stage = guided(stage, few if "badly" in kind else None)
    sentences = [
        sentence(length, seed) for seed, length in enumerate([5, 1, 0, 25, 2, 6, MAX_WORDS + 1, 6, 12])
    ]
    found, lists = stage.lists(sentences, 7, beam)
    assert sorted(found) == [0, 1, 3, 4, 5, 7, 8]
    for member, nbest in zip(found, lists.lists(), strict=True):
        alone = stage.nbest(sentences[member], 7, beam)
        assert texts(nbest) == texts(alone)
        np.testing.assert_equal(nbest.scores, alone.scores)
    each = [stage.scores_of(nbest) for nbest in lists.lists()]
    for name, column in stage.scores_of(ListBatch.of(list(lists.lists()))).items():
        np.testing.assert_equal(column, np.concatenate([scores[name] for scores in each]))


def test_too_large_a_forest_is_cut_down_whatever_its_neighbours(monkeypatch):
    stage, sentences = small_stage("pcfg"), [sentence(3), sentence(7), sentence(4)]
    whole = len(stage.nbest(sentences[1], EVERY_TREE, 25.0))
    monkeypatch.setattr("rerank.search.forest.MAX_EDGES", 150)
    monkeypatch.setattr("rerank.search.forest._USUAL_PAIRS", 1)
    lists = list(stage.lists(sentences, EVERY_TREE, 25.0)[1].lists())
    assert list(map(texts, lists)) == [texts(stage.nbest(words, EVERY_TREE, 25.0)) for words in sentences]
    assert 0 < len(lists[1]) < whole


def test_there_is_no_search_past_the_limit():
    assert MAX_WORDS > 400 and small_stage("pcfg").nbest(sentence(MAX_WORDS + 1), 1) is None


def test_a_grammar_with_many_labels_has_a_lower_limit():
    corpus = corpus_of([read_tree(f"(TOP (S (X{k} (A a) (A a)) (S (A a) (A a))))") for k in range(300)])
    stage = stage_of(corpus, [markov_grammar(corpus)], False)
    assert 100 < stage.max_words < MAX_WORDS
    assert stage.nbest(["a"] * 6, 1) and stage.nbest(["a"] * (stage.max_words + 1), 1) is None
