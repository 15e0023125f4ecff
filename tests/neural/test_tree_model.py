"""The language model over trees."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from toy_english import toy_treebank
from toy_parsers import quick_training

import rerank
from rerank.neural.tree_model import TreeModel
from rerank.neural.tree_symbols import CLOSE, KINDS, NOTHING, OPEN, TAG, UNKNOWN, TreeSymbols
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest, join_trees
from rerank.trees.interop import to_nltk

TREES = toy_treebank(100)
SENTENCE = "I ate the pizza with cheese with a fork with the dog ."


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    pytest.importorskip("torch")
    path = tmp_path_factory.mktemp("tree_model") / "toy.model"
    with quick_training(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("rerank.neural.training.tree_module.LSTM_SIZE", 32)
        rerank.train(TREES, preset="pcfg", tree_model=True, jobs=1, output=path)
    return rerank.load(path)


def by_recursion(node):
    if isinstance(node[0], str):
        return [(node.label(), TAG)]
    return [
        (node.label(), OPEN),
        *(step for child in node for step in by_recursion(child)),
        (node.label(), CLOSE),
    ]


def test_linearising_matches_recursion():
    symbols = TreeSymbols(join_trees(TREES)[0], [])
    for tree in [*TREES, read_tree("(TOP (NN pizza))")]:
        (steps,) = symbols.steps(NBest.of([tree]))
        read = [(symbols.labels[symbol // KINDS - 1], symbol % KINDS) for symbol in steps[:, 0]]
        assert read == by_recursion(to_nltk(tree))
        assert np.array_equal(steps[:, 1] != NOTHING, steps[:, 0] % KINDS == TAG)


def test_a_rare_word_is_known_by_its_shape_and_ending():
    symbols = TreeSymbols.of(["NN"], ["the"] * 3 + ["running", "sitting", "eating", "Ann", "Bob", "Cy"])
    tree = read_tree("(TOP (NN The) (NN singing) (NN Di) (NN 12))")
    rows = [row for row in symbols.steps(NBest.of([tree]))[0, :, 1] if row != NOTHING]
    assert [symbols.words[row - 1] for row in rows[:3]] == ["the", "=a ng", "=Aa "] and rows[3] == UNKNOWN


def test_shared_prefixes_are_read_once_and_change_no_score(parser, monkeypatch):
    model, nbest = parser.proposer.scorers[-1], parser.parse(SENTENCE).candidates
    nbest = nbest.take(np.array([0, *range(len(nbest))]))
    alone = [model.columns(NBest.of([tree]))["tree_model"][0] for tree in nbest]
    read, rows = model._read, []
    monkeypatch.setattr(model, "_read", lambda *step: rows.append((step[1] != NOTHING).sum()) or read(*step))
    monkeypatch.setattr("rerank.neural.tree_model.WORDS_AT_ONCE", 2)
    assert model.columns(nbest)["tree_model"] == pytest.approx(alone, abs=1e-3)
    sequences = [tuple(by_recursion(to_nltk(tree))) for tree in nbest]
    prefixes = {steps[: end + 1] for steps in sequences for end in range(len(steps))}
    assert len(nbest) > 5 and sum(rows) == len(prefixes) < sum(map(len, sequences))


def test_the_graphs_agree_with_torch():
    torch = pytest.importorskip("torch")
    from rerank.neural.training.tree_export import export_tree_model
    from rerank.neural.training.tree_module import TreeLessons, TreeModule

    torch.manual_seed(0)
    lessons = TreeLessons(TREES)
    module = TreeModule(lessons.symbols).eval()
    for weights in module.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    model = export_tree_model(module, lessons.symbols)
    ours = [model.columns(NBest.of([tree]))["tree_model"][0] for tree in TREES[:5]]
    with torch.no_grad():
        assert ours == pytest.approx([-module(lessons.batch([k])).item() for k in range(5)], abs=0.3)
        assert sum(ours) == pytest.approx(-module(lessons.batch(range(5))).item(), abs=0.6)


def test_it_prefers_real_trees_and_the_reranker_weighs_it(parser):
    def logprob(tree):
        return parser.proposer.scorers[-1].columns(NBest.of([tree]))["tree_model"][0]

    for tree in toy_treebank(10, seed=3):
        assert logprob(replace(tree, words=tree.words[::-1])) < logprob(tree) < 0
    assert "tree_model" in parser.reranker.columns
    assert np.isfinite(parser.rerank(["(TOP (ODD (X a) (Y b)))", "(TOP (X a) (Y b))"]).scores).all()


@pytest.mark.parametrize("key, value", [("size", 7), ("words", ["a"] * 999), ("labels", ["A"] * 99)])
def test_damage_is_refused(parser, key, value):
    with pytest.raises(ValueError, match="the tree model is damaged"):
        TreeModel.from_state(copy.deepcopy(parser.proposer.scorers[-1].state()) | {key: value})
