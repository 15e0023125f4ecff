import json
import random

import pytest
from toy_english import toy_treebank

import rerank
from rerank.cli.main import main

KIM, SAW, OWLS = "(NP (NNP Kim))", "(VBD saw)", "(NP (NNS owls))"
AT_DUSK, TO_EAT, TWICE = "(PP (IN at) (NP (NN dusk)))", "(S (VP (TO to) (VP (VB eat))))", "(ADVP (RB twice))"
PAIRS = {
    "prepositional attachment": (f"{SAW} {OWLS} {AT_DUSK}", f"{SAW} (NP {OWLS} {AT_DUSK})"),
    "clause attachment": (f"{SAW} (NP {OWLS} {TO_EAT})", f"{SAW} {OWLS} {TO_EAT}"),
    "modifier attachment": (
        f"(VBD tried) (S (VP (TO to) (VP (VB eat) {TWICE})))",
        f"(VBD tried) {TO_EAT} {TWICE}",
    ),
    "coordination": (
        f"{SAW} (NP (NP (JJ old) (NNS owls)) (CC and) (NP (NNS bats)))",
        f"{SAW} (NP (JJ old) (NNS owls) (CC and) (NNS bats))",
    ),
    "noun-phrase structure": (
        f"{SAW} (NP (NML (NN barn) (NN owl)) (NNS eggs))",
        f"{SAW} (NP (NN barn) (NML (NN owl) (NNS eggs)))",
    ),
    "labels": (f"{SAW} {OWLS} {TWICE}", f"{SAW} {OWLS} (ADJP (RB twice))"),
    "unaries": (f"{SAW} {TO_EAT}", f"{SAW} (VP (TO to) (VP (VB eat)))"),
}


def sentences(kind):
    return [f"(S {KIM} (VP {predicate}))" for predicate in PAIRS[kind]]


@pytest.mark.parametrize("kind", PAIRS)
def test_each_kind_is_told_from_the_others_either_way_round(kind):
    for gold, test in (sentences(kind), sentences(kind)[::-1]):
        errors = rerank.evaluate([gold], [test], errors=True).as_dict()["errors"]
        assert [name for name, each in errors.items() if each["cost"]] == [kind]


def test_the_kinds_add_up_to_all_that_f1_lacks(parser):
    gold, rng = toy_treebank(60, seed=9), random.Random(0)
    test = [rng.choice(parser.parse(tree.words).parses[:20]) for tree in gold[1:]]
    scores = rerank.evaluate(gold, [None, *test], errors=True)
    assert scores.f1 < 95
    assert sum(each["cost"] for each in scores.as_dict()["errors"].values()) == pytest.approx(100 - scores.f1)


def test_the_commands_show_an_example_and_what_the_lists_could_mend(tmp_path, capsys):
    right, wrong = sentences("prepositional attachment")
    (gold := tmp_path / "gold").write_text(right)
    (test := tmp_path / "test").write_text(wrong)
    assert main(["eval", str(gold), str(test), "--errors"]) == 0
    assert "extra  [NP owls at dusk]" in capsys.readouterr().out
    test.write_text(json.dumps({"parses": [{"tree": wrong}, {"tree": right}]}))
    assert main(["oracle", str(gold), str(test), "--errors", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["errors"]["prepositional attachment"]
    assert found["cost"] > found["oracle"] == 0
