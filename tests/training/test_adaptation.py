import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
from toy_english import toy_treebank
from toy_parsers import quick_training

import rerank
from rerank.cli.main import main
from rerank.neural.training import runs
from rerank.training import adaptation
from rerank.trees.brackets import write_tree


def in_new_style(trees):
    """Adverbs have another label here, and one noun is new."""
    texts = (write_tree(tree).replace("pizza", "quince") for tree in trees)
    return [text.replace("(ADVP", "(ADJP") for text in texts]


TREES, DEV = in_new_style(toy_treebank(120, 1)), in_new_style(toy_treebank(60, 2))


@pytest.fixture(scope="module")
def neural():
    pytest.importorskip("torch")
    with quick_training():
        return rerank.train(toy_treebank(80), preset="neural", epochs=4, jobs=1)


def test_a_restored_network_is_the_one_that_was_saved(neural, monkeypatch):
    monkeypatch.setattr(runs, "ADAPTING_RATE", 1e-12)
    network, trees = neural.proposer.first_stage.guide, toy_treebank(5, seed=8)
    again = network.with_layers(runs.network_trained_further(network, trees, runs.Run(1)))
    before, after = (each.score([trees[0].words], np.zeros(1)) for each in (network, again))
    assert np.allclose(before.marginal, after.marginal, atol=0.02)
    assert np.allclose(before.tag_logprob, after.tag_logprob, atol=0.1)


def test_the_network_and_the_reranker_learn_the_users_style(neural, tmp_path):
    rerank.train(TREES, DEV, start_from=neural, epochs=4, jobs=1, output=tmp_path / "model")
    adapted = rerank.load(tmp_path / "model")
    assert adapted.card["parts adapted"] == ["network", "reranker"]
    assert adapted.card["dev F1"]["reranked"] > adapted.card["dev F1 before adapting"]
    assert "quince" in adapted.proposer.first_stage.guide.encoder.state()["forms"]


def test_a_model_without_a_network_has_its_reranker_refitted(parser):
    def runner_up(tree):
        return write_tree(parser.parse(tree.words).parses[:2][-1].flat)

    trees, dev = ([*map(runner_up, toy_treebank(size, seed))] for size, seed in ((200, 1), (60, 2)))
    adapted = rerank.train(trees, dev, start_from=parser, jobs=1)
    assert adapted.card["parts adapted"] == ["reranker"]
    after, before = (
        rerank.evaluate(dev, each.parse_many(tree.words for tree in toy_treebank(60, 2))).f1
        for each in (adapted, parser)
    )
    assert after > before + 1 and after == pytest.approx(adapted.card["dev F1"]["reranked"], abs=0.01)


def test_a_model_that_is_worse_on_dev_is_never_saved(parser, monkeypatch, caplog):
    def reversed_weights(old, new):
        return adaptation.replace(old, scale=-old.scale, column_weights=-old.column_weights)

    monkeypatch.setattr(adaptation, "_joined", reversed_weights)
    adapted = rerank.train(toy_treebank(40, 1), toy_treebank(40, 2), start_from=parser, jobs=1)
    assert adapted.reranker is parser.reranker and "old weights" in caplog.text


def test_labels_that_the_model_lacks_are_named_and_another_scheme_is_refused(parser, caplog):
    with caplog.at_level(logging.WARNING):
        rerank.train([tree.replace("(PRN", "(ASIDE") for tree in TREES], start_from=parser, jobs=1)
    assert "lacks ASIDE" in caplog.text
    with pytest.raises(rerank.InputError, match="another scheme"):
        rerank.train([tree.replace("(", "(x") for tree in TREES], start_from=parser)


def test_the_command_adapts_a_released_model_and_never_writes_over_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "released/1/classic.model", "old")
    Path("trees").write_text("\n".join(TREES))
    assert main(["train", "trees", "--from", "old", "-o", "old"]) == 1
    assert main(["train", "trees", "--from", "old", "-o", "new", "-j1"]) == 0
    assert "before adapting" in capsys.readouterr().err
    assert rerank.load("new").parse("Kim ate a quince.").status == "ok"
