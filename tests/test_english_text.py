"""The unlabelled text behind the `english` model."""

import pytest

from rerank import InputError
from rerank.grammars.english_text import english_text

LONG = "the state-run ferry to the far islands was late again today"
FILES = {
    "gutenberg/austen-emma.txt": "Emma smiled.\nShe sat (briefly).",
    "gutenberg/melville-moby_dick.txt": "Left out.",
    "inaugural/1789.txt": "Fellow citizens. Café, left out.",
    "masc_tagged/written/jokes.txt": "Dogs_NNS bark_VBP ._.\n\nNo_UH way_NN\n",
    "masc_tagged/written/wsj_0006.txt": "Left_VBN out_RP",
    "masc_tagged/written/1471-213X-1-1.txt": "Left_VBN out_RP",
    "product_reviews_1/Canon.txt": "[t]a title\nzoom[+2]##great zoom\n",
    "movie_reviews/pos/1.txt": f"a fine film\nsadly {LONG} , they say\n",
    "framenet_v17/fulltext/a.xml": "<text>Left out</text>",
    "framenet_v17/lu/lu1.xml": "<text>Left out</text><text>Salt &amp; pepper</text>",
}


def test_each_source_is_read_and_held_out_sentences_are_not(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    held_out = [["NO", "way", "!"], LONG.replace("-", " - ").split()]
    assert sorted(map(" ".join, english_text(tmp_path, held_out))) == [
        "Dogs bark .",
        "Emma smiled .",
        "Fellow citizens .",
        "Salt & pepper",
        "She sat -LRB- briefly -RRB- .",
        "a fine film",
        "great zoom",
    ]


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(InputError, match="no text for novels"):
        english_text(tmp_path, [])
