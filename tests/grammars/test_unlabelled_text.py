"""The text that teachers label for the shipped models."""

import lzma

import pytest

from rerank import InputError
from rerank.formats.lists import read_lists
from rerank.grammars.held_out import HeldOut
from rerank.grammars.label import label
from rerank.grammars.unlabelled_text import GENERAL, english_text
from rerank.text.tokeniser import Tokeniser

LONG = "the state-run ferry to the far islands was late again today"
FILES = {
    "state_union/1990.txt": "Emma smiled.\nShe sat (briefly).",
    "inaugural/1789.txt": "Fellow citizens. Café, left out.",
    "product_reviews_1/Canon.txt": "[t]a title\nzoom[+2]##great zoom\n",
    "product_reviews_1/README.txt": "##left out\n",
    "framenet_v17/lu/lu1.xml": "<text>Salt &amp; sand</text><text>Running text . </text>",
    "framenet_v17/fulltext/one.xml": "<text>Running text . </text>",
    "wordnet/data.verb": '001 v sink | go down; "the boat sank"; "Will it sink?"\n',
    "movie_reviews/pos/1.txt": f"a fine film\nsadly {LONG} , they say\n",
}


def test_each_source_is_read_once_and_held_out_sentences_are_not(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    for name in GENERAL:
        (tmp_path / f"{name}.txt.xz").write_bytes(lzma.compress(b"Dogs bark.\n\nNo way"))
    held_out = HeldOut([["NO", "way", "!"], LONG.replace("-", " - ").split()])
    assert sorted(map(" ".join, english_text(tmp_path, tmp_path, Tokeniser(), held_out))) == [
        "Dogs bark .",
        "Emma smiled .",
        "Fellow citizens .",
        "Salt & sand",
        "She sat -LRB- briefly -RRB- .",
        "Will it sink ?",
        "a fine film",
        "great zoom",
        "the boat sank",
    ]
    with pytest.raises(InputError, match="found no state_union"):
        english_text(tmp_path, tmp_path / "elsewhere", Tokeniser(), held_out)


def test_a_treebank_loses_only_the_very_sentences_that_are_held_out():
    held_out = HeldOut([LONG.split(), ["!"]])
    assert held_out.has([*LONG.upper().split(), "."])
    assert not held_out.has(["sadly", *LONG.split()]) and not held_out.has(["?"])


def test_labelling_goes_on_from_its_last_piece(parser, trees, tmp_path, monkeypatch):
    monkeypatch.setattr("rerank.grammars.label.SENTENCES_A_PIECE", 4)
    sentences = [list(tree.words) for tree in trees[:10]]
    label(parser, sentences[:4], tmp_path, 1)
    (first,) = tmp_path.iterdir()
    written = first.stat().st_ino
    pieces = label(parser, sentences, tmp_path, 1)
    found = [sorted(record.sentence.tokens for record in read_lists(piece)) for piece in pieces]
    assert found == [sorted(sentences[start : start + 4]) for start in (0, 4, 8)]
    assert pieces[0] == first and first.stat().st_ino == written
    with pytest.raises(InputError, match="another teacher or text"):
        label(parser, sentences[::-1], tmp_path, 1)
