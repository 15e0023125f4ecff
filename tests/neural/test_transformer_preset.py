"""The `transformer` preset from end to end, on a tiny encoder."""

import subprocess
import sys

import numpy as np
import pytest
from tiny_encoder import WINDOW, save_tiny_encoder
from toy_english import toy_treebank
from toy_parsers import assert_sound, quick_training

import rerank
from rerank.formats.model_file import read_model, write_model

SENTENCES = [list(tree.words) for tree in toy_treebank(80, seed=5)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """The encoder's folder is gone, so the model must hold all that it needs."""
    folder = tmp_path_factory.mktemp("transformer")
    encoder, path = save_tiny_encoder(folder / "tiny"), folder / "toy.model"
    with quick_training(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("rerank.neural.training.piece_module.TOP_SIZE", 32)
        patch.setattr("rerank.neural.training.runs.BATCH_PIECES", (60, 60))
        rerank.train(toy_treebank(120), preset="transformer", encoder=encoder, epochs=20, jobs=1, output=path)
    encoder.rename(folder / "gone")
    return path


def test_the_network_learns_and_the_reranker_weighs_it(path):
    parser, test = rerank.load(path), toy_treebank(40, seed=5)
    network = parser.proposer.first_stage.guide
    assert rerank.evaluate(test, [network.best_tree(tree.words) for tree in test]).f1 > 70
    assert "network" in parser.reranker.columns
    assert (parser.card["encoder"], parser.card["network epochs"]) == ("tiny", 20)


def test_a_parse_is_the_same_alone_and_among_others(path, workers_used):
    parser = rerank.load(path)
    for tokens, result in zip(SENTENCES, parser.parse_many(SENTENCES, jobs=2), strict=True):
        assert np.array_equal(parser.parse(tokens).scores, result.scores)


def test_long_sentences_and_dropped_tokens_get_a_full_parse(path):
    parser = rerank.load(path)
    long = ["I", "ate", "the", "pizza", *["with", "cheese"] * 2 * WINDOW, "."]
    for tokens in (long, *(["I", "ate", "the", odd, "."] for odd in ("\u0301", "\ufffd", "\x01", "x" * 999))):
        result = parser.parse(tokens)
        assert result.status == "ok"
        assert_sound(result, tokens)


def test_parsing_needs_neither_torch_nor_transformers(path):
    script = """
import sys, rerank
result = rerank.load(sys.argv[1]).parse("I ate pizza.")
print(result.status, *{"torch", "transformers", "onnx"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "ok\n"


def test_a_missing_tokenizers_library_names_its_extra(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(rerank.InputError, match=r"toy.model: a transformer model needs .*\[transformer\]"):
        rerank.load(path)


def test_a_later_tokenizers_library_is_not_blamed_on_the_model(path, monkeypatch):
    monkeypatch.setattr("tokenizers.__version__", "1.0.1")
    with pytest.raises(rerank.InputError, match=r"toy.model: .* tokenizers before 1.0.*\[transformer\]"):
        rerank.load(path)


@pytest.mark.parametrize("change", [{"tokenizer": np.zeros(9, np.uint8)}, {"begin": 10**6}, {"width": 2}])
def test_damaged_pieces_are_refused_when_loaded(path, tmp_path, change):
    state = read_model(path)
    state["proposer"]["network"]["encoder"]["pieces"] |= change
    write_model(tmp_path / "model", state)
    with pytest.raises(rerank.InputError, match="network is damaged"):
        rerank.load(tmp_path / "model")


def test_a_bad_encoder_is_refused_before_any_training(path, tmp_path):
    with pytest.raises(rerank.InputError, match="holds no encoder"):
        rerank.train(toy_treebank(20), preset="transformer", encoder=tmp_path, output=tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def test_other_presets_take_no_encoder():
    with pytest.raises(rerank.InputError, match="takes no encoder"):
        rerank.train(toy_treebank(20), preset="pcfg", encoder="tiny")
