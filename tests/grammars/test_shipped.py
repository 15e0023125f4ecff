"""The shipped models are small, say what they are, and parse plain sentences rightly."""

from pathlib import Path

import pytest
from toy_parsers import brackets

import rerank
from rerank.formats.model_file import read_model
from rerank.formats.model_names import SHIPPED, model_path
from rerank.text.tokeniser import Tokeniser
from rerank.treebanks.sources import load_trees

GRAMMARS = Path(__file__).parents[2] / "grammars"


@pytest.mark.parametrize("name", SHIPPED)
def test_size_and_card(name):
    card = read_model(model_path(name))["card"]
    assert (GRAMMARS / f"{name}.model").stat().st_size < 15_000_000
    assert (card["name"], card["preset"]) == (name, "transformer" if name == "english-large" else "neural")
    assert f"{card['dev F1']['reranked']:.2f}" in (GRAMMARS / f"{name}.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "text", "tree"),
    [
        (
            "english",
            "The well-known author ate pizza with a fork.",
            "(TOP (S (NP (DT The) (JJ well-known) (NN author))"
            " (VP (VBD ate) (NP (NN pizza)) (PP (IN with) (NP (DT a) (NN fork)))) (. .)))",
        ),
        ("english", "Dogs bark.", "(TOP (S (NP (NNS Dogs)) (VP (VBP bark)) (. .)))"),
        (
            "biomedical",
            "The wild-type mice lack this protein.",
            "(TOP (S (NP (DT The) (NML (JJ wild) (HYPH -) (NN type)) (NNS mice))"
            " (VP (VBP lack) (NP (DT this) (NN protein))) (. .)))",
        ),
    ],
)
def test_each_follows_its_treebank(name, text, tree):
    assert str(rerank.load(name).parse(text)) == tree


@pytest.mark.parametrize(
    ("tags", "span"),
    [({1: "VBD", 2: "NN"}, (2, 5, "NP")), ({2: "NN"}, (3, 5, "PP")), ({1: "NN", 2: "VBZ"}, (0, 2, "NP"))],
    ids=["second reading", "first reading", "unexpected"],
)
def test_every_parse_obeys_constraints_whether_or_not_the_network_expects_them(tags, span):
    result = rerank.load().parse("I ate pizza with cheese.", tags=tags, spans=[span])
    assert result.status == "ok" and len(result.parses) > 1
    for parse in result.parses:
        assert span in brackets(parse.tree)
        assert all(parse.tree.pos()[word][1] == tag for word, tag in tags.items())


@pytest.mark.parametrize("name", ["english", "english-large"])
def test_english_keeps_hyphens_and_slashes_as_the_penn_treebank_does(name):
    tokeniser = Tokeniser.from_state(read_model(model_path(name))["tokeniser"])
    words = ["Add", "sun-dried", "figs", "and/or", "1/2", "cup", "at", "9:30"]
    assert tokeniser.sentence(" ".join(words)).tokens == words


@pytest.mark.parametrize(
    ("name", "treebank", "floor"),
    [("english", "masc-more", 86.5), ("english", "mctb", 82.5), ("biomedical", "craft", 88.0)],
)
def test_accuracy_on_a_fifth_of_dev(shared, name, treebank, floor):
    gold = load_trees(shared / "treebanks" / treebank / "dev.mrg")[::5]
    results = rerank.load(name).parse_many([tree.words for tree in gold], n=1)
    assert rerank.evaluate(gold, results, ignore=["NML"] * (name != "biomedical")).f1 > floor


@pytest.mark.parametrize("amount", ["1/2 cup", "0.5 pound", "5/8 ounce", "2 cups"])
def test_an_amount_depends_on_its_unit(amount):
    assert tuple(rerank.load().parse(f"Add {amount} of sugar.").dependencies[1]) == (2, "nummod")


def test_english_understands_informal_tokens():
    tags = dict(rerank.load().parse("im sure thats fallin' to -12 now.").tree.pos())
    assert [tags[word] for word in ("i", "m", "s", "fallin'", "-12")] == ["PRP", "VBP", "VBZ", "VBG", "CD"]


def test_accuracy_of_english_large_where_its_encoder_is_at_hand(shared, monkeypatch):
    pytest.importorskip("huggingface_hub")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    try:
        parser = rerank.load("english-large")
    except rerank.InputError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip("the tests download nothing; parse with english-large once to fetch its encoder")
    gold = load_trees(shared / "treebanks/masc-more/dev.mrg")[::10]
    assert rerank.evaluate(gold, parser.parse_many([tree.words for tree in gold]), ["NML"]).f1 > 90
