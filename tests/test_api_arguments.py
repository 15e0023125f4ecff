"""The calls take what the manual says, and name what they cannot take."""

import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rerank
from rerank import InputError
from rerank.cli.main import main

PIZZA = ["I", "ate", "pizza", "with", "cheese", "."]


def test_arguments_come_in_the_manuals_order(parser):
    result = parser.parse(PIZZA, {2: "NNS"}, [(2, 5, "NP")])
    assert result.tree.pos()[2][1] == "NNS" and ("NP", 2, 5) in [each[:3] for each in result.constituents()]
    with ThreadPoolExecutor(1) as pool:
        many = [*parser.parse_many([PIZZA], 1), *parser.parse_text(" ".join(PIZZA), 1, pool)]
    assert [len(result.parses) for result in many] == [len(parser.parse(PIZZA).parses)] * 2
    assert len(many[0].parses) > 1
    with pytest.raises(InputError, match="tags must map"):
        parser.parse(PIZZA, 5)


def test_the_gaps_in_a_column_give_empty_results_in_their_places(parser):
    pandas_na = type("NAType", (), {})()
    column = np.array(["I ate.", None, math.nan, np.float32("nan"), pandas_na, "We ate."], object)
    assert [result.status for result in parser.parse_many(column)] == ["ok", *["empty"] * 4, "ok"]
    assert parser.parse(None).status == "empty" and parser.parse_text(math.nan) == []


@pytest.mark.parametrize(
    "wrong",
    [
        3,
        np.array("a"),
        2.5,
        b"I ate",
        {"I": "ate"},
        {"I", "ate"},
        ["I", None],
        [["I"]],
        ["Dogs bark.", "Cats purr."],
    ],
)
def test_other_types_are_refused_with_their_position(parser, wrong):
    with pytest.raises(InputError):
        parser.parse(wrong)
    with pytest.raises(InputError, match="^sentence 1: "):
        list(parser.parse_many(["I ate.", wrong]))


@pytest.mark.parametrize("wrong", ["I ate.", None, {"text": "I ate."}])
def test_many_sentences_must_be_a_list(parser, wrong):
    with pytest.raises(InputError, match="list of sentences"):
        parser.parse_many(wrong)


def test_whole_sentences_are_told_from_tokens_with_spaces(parser):
    for sentences in (
        ["Dogs bark."],
        ["Hello.", "How are you?"],
        ["Dogs bark", "Cats purr"],
        ["Hello.", "Thanks.", "I ate pizza."],
    ):
        with pytest.raises(InputError, match=r"token \d is .* use parse_many"):
            parser.parse(sentences)
    for tokens in (
        ["New York", "sleeps"],
        ["Acme Inc.", "fell"],
        ["See", "Li et al.", "."],
        ["1 000"],
        ["New York", "Los Angeles"],
        ["10 a.m.", "."],
        [". . ."],
        ["học sinh", "đi học"],
    ):
        assert parser.parse(tokens).tokens == tokens


def test_a_sentence_past_the_limit_is_refused_alone_and_stops_no_batch(parser):
    with pytest.raises(InputError, match="1,000,000 characters"):
        parser.parse("a " * 600_000)
    with pytest.warns(UserWarning, match="sentence 0: .* its result is empty"):
        assert [result.status for result in parser.parse_many([["a" * 10**6, "b"], PIZZA])] == ["empty", "ok"]


def test_our_own_parses_and_results_are_trees(parser):
    result, empty = parser.parse(PIZZA), parser.parse("")
    for given in (result, result.parses):
        assert list(map(str, parser.rerank(given).parses)) == list(map(str, result.parses))
        assert parser.features(given).shape[0] == len(result.parses)
    assert str(parser.rerank(result.parses[1])) == str(result.parses[1])
    assert parser.rerank(empty).status == "empty"
    scores = rerank.evaluate([result, result.parses[0], result.tree], [result.parses[0], result, empty])
    assert (scores.precision, scores.missing) == (100, 1) and rerank.evaluate(result, result).f1 == 100


def test_a_name_that_means_two_models_says_how_to_name_each(model_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(model_path, "english")
    assert main(["info", "-m", "english"]) == 1
    assert "write ./english for the file, or shipped:english" in capsys.readouterr().err
    assert [rerank.load(name).card["preset"] for name in ("./english", Path("english"))] == ["pcfg"] * 2
    assert rerank.load().card == rerank.load("shipped:english").card
    Path("biomedical").write_text("Text is no model.")
    assert rerank.load("biomedical").card["name"] == "biomedical"
