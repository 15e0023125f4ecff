"""Word pieces and their windows, fetching an encoder, and exporting one."""

import json
import logging
import pickle
import shutil

import numpy as np
import pytest
from tiny_encoder import WINDOW, save_tiny_encoder
from toy_english import toy_treebank

from rerank import InputError
from rerank.neural.pretrained.pieces import MOST_PIECES, PieceCutter
from rerank.neural.training.feeds import PieceFeed
from rerank.neural.training.runs import default_epochs, fetch_encoder

AWKWARD = ["\u0301", "\x00", "\ufffd", "", "\udcff", "犬", "[SEP]", "</s>", "<pad>", "the-" * 300]


@pytest.fixture(scope="module", params=["bert", "roberta"])
def encoder(request, tmp_path_factory):
    return fetch_encoder(str(save_tiny_encoder(tmp_path_factory.mktemp("encoder"), request.param)))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


def with_width(cutter, width):
    return PieceCutter.from_state(cutter.state() | {"width": width})


@pytest.mark.parametrize("width", [3, 4, 5, 8, 9, 30])
def test_windows_give_every_word_its_own_pieces_with_context_on_both_sides(encoder, width):
    words = [word for tree in toy_treebank(8, seed=width) for word in tree.words] + AWKWARD
    whole, windows = with_width(encoder.cutter, 10_000)(words), with_width(encoder.cutter, width)(words)
    assert len(whole.pieces) == 1 < len(windows.pieces) and windows.pieces.shape[1] == width
    assert np.array_equal(windows.pieces.flat[windows.places], whole.pieces.flat[whole.places])
    column, place = windows.places[1:-1] % width, whole.places[1:-1]
    context, available = (
        np.minimum(column, width - 1 - column),
        np.minimum(place, whole.pieces.size - 1 - place),
    )
    assert (context >= np.minimum(available, max(1, (width - 2) // 4))).all()


def test_no_token_is_dropped_or_taken_for_a_mark(encoder):
    (pieces,), places = with_width(encoder.cutter, 10_000)(AWKWARD)
    sizes = places[1:-1, 1] - places[1:-1, 0] + 1
    assert sizes.min() >= 1 and sizes.max() == MOST_PIECES and sizes.sum() == len(pieces) - 2
    assert not {pieces[0], pieces[-1], encoder.model.config.pad_token_id} & set(pieces[1:-1])


def test_the_encoder_reads_the_text_as_it_was_typed(encoder):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(encoder.cutter.state()["tokenizer"].tobytes().decode())
    words = ["I", "ate", "-LRB-", "the", "``", "pizza", "''", "-RRB-", "."]
    expected = [
        piece
        for part in (" I ate (", "the", ' "', "pizza", '"', ")", ".")
        for piece in tokenizer.encode(part, add_special_tokens=False).ids
    ]
    assert with_width(encoder.cutter, 99)(words).pieces[0, 1:-1].tolist() == expected


def test_the_export_agrees_with_a_padded_batch_in_torch(encoder):
    import torch

    from rerank.neural.training.export import piece_encoder
    from rerank.neural.training.piece_module import PieceModule

    sentences = [["dog"], ["I", "ate", "the", "pizza"], ["the", "dog", "with", "cheese"] * WINDOW]
    module = PieceModule(encoder).eval()
    for name, weights in module.named_parameters():
        if name.endswith(".up"):  # adapters start as no change, which would hide a fault in merging them
            torch.nn.init.normal_(weights, std=0.3)
    exported = pickle.loads(pickle.dumps(piece_encoder(module)))
    pieces, mask, places = map(torch.from_numpy, PieceFeed(encoder.cutter, sentences).batch(np.arange(3)))
    for column, words in enumerate(sentences):
        with torch.no_grad():
            expected = module(pieces, mask, places[: len(words) + 2])[:, column].numpy()
        np.testing.assert_allclose(exported([words]), expected, atol=0.15 * expected.std())
    graph = exported.state()["pretrained"]["model"].tobytes()
    assert b"site-packages" not in graph and len(graph) < 2 * encoder.model.num_parameters()


def reconfigure(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda folder: (folder / "config.json").unlink(), "holds no encoder"),
        (lambda folder: (folder / "config.json").write_text("{"), "JSON"),
        (lambda folder: (folder / "model.safetensors").unlink(), "model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_text("cut short"), "not an encoder"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (lambda folder: reconfigure(folder, num_hidden_layers=2), "its weights lack"),
        (lambda folder: reconfigure(folder, is_encoder_decoder=True), "like BERT"),
    ],
)
def test_a_folder_without_a_whole_encoder_gets_one_line(saved, tmp_path, capfd, damage, cause):
    damage(shutil.copytree(saved, tmp_path / "encoder"))
    capfd.readouterr()
    with pytest.raises(InputError, match=rf"^[^\n]*encoder: [^\n]*{cause}[^\n]*$"):
        fetch_encoder(str(tmp_path / "encoder"))
    assert capfd.readouterr() == ("", "") and logging.root.manager.disable == logging.NOTSET


def test_an_encoder_that_cannot_be_downloaded_gets_one_line(saved, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("nobody/nothing", "a/mistyped/folder"):
        with pytest.raises(InputError, match=rf"^{name}: no such folder, and [^\n]*download[^\n]*$"):
            fetch_encoder(name)


def test_a_small_treebank_gets_more_epochs():
    assert [default_epochs(words, True) for words in (100, 10**6)] == [6, 3]
    assert [default_epochs(words, False) for words in (100, 10**6, 10**9)] == [25, 25, 3]


def test_no_word_starts_with_a_piece_that_only_marks_a_space():
    tokenizers = pytest.importorskip("tokenizers")
    pieces = ["<s>", "</s>", "<unk>", "▁", "▁owl", "猫", ","]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 2))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    windows = PieceCutter(tokenizer.to_str(), 0, 1, 2, 16)(["owl", "猫", ","])
    assert [pieces[number] for number in windows.pieces.flat[windows.places[1:-1, 0]]] == ["▁owl", "猫", ","]
