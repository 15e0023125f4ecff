import json
import random
import re

import pytest
from toy_english import toy_treebank

import rerank
from rerank.cli.main import main


@pytest.fixture
def records(parser):
    """Only the score `good` can tell which tree is wanted, since that was drawn by chance."""
    rng, gold, lists = random.Random(0), [], []
    for tree in toy_treebank(120, seed=3):
        trees = list(map(str, parser.parse(tree.words).parses[:4]))
        gold.append(rng.choice(trees))
        scores = [{"good": (each == gold[-1]) + rng.random() / 2, "noise": rng.random()} for each in trees]
        lists.append({"parses": [{"tree": a, "scores": b} for a, b in zip(trees, scores, strict=True)]})
    return gold, lists


@pytest.fixture
def run(tmp_path, monkeypatch, records):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold").write_text("\n".join(records[0]))

    def command(line):
        (tmp_path / "lists").write_text("".join(json.dumps(each) + "\n" for each in records[1]))
        return main(line.split())

    return command


def test_each_score_gets_a_weight_that_pick_uses(run, records, capsys):
    assert run("train gold --nbest lists -o model") == run("pick -m model lists") == 0
    assert rerank.evaluate(records[0], capsys.readouterr().out.splitlines()).exact > 95
    weights = dict(rerank.load("model").reranker.strongest(5))
    assert weights["score: good"] > 5 * abs(weights["score: noise"])


@pytest.mark.parametrize("command", ["pick -m model lists", "train gold --nbest lists -o other"])
def test_a_missing_score_is_named_with_its_place(run, records, capsys, command):
    assert run("train gold --nbest lists -o model") == 0
    del records[1][6]["parses"][0]["scores"]["good"]
    assert run(command) == 1
    assert re.search("lists:7: .*candidate 1 lacks the score 'good'", capsys.readouterr().err)


@pytest.mark.parametrize("scores", [[1], {"good": "high"}, {"good": True}])
def test_a_score_that_is_no_number_is_refused(run, records, capsys, scores):
    records[1][1]["parses"][0]["scores"] = scores
    assert run("train gold --nbest lists -o model") == 1
    assert "lists:2: " in capsys.readouterr().err
