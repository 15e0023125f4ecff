import random

import pytest

import rerank
from rerank.cli.main import main
from rerank.text.spelling import spell
from rerank.treebanks.schemes import learn_scheme
from rerank.treebanks.sources import load_trees
from rerank.trees.scheme import PENN

SENTENCE = ["gato", "rojo", "ve", "pez", "。"]


def other_treebank(size=200):
    """No label is the Penn Treebank's."""
    rng = random.Random(0)

    def noun_phrase(may_join=True):
        if may_join and rng.random() < 0.2:
            return f"(sn {noun_phrase(False)} (yy {rng.choice('yo')}) {noun_phrase(False)})"
        return f"(sn (nc {rng.choice(['gato', 'pez', 'mar'])}){rng.choice(['', ' (aq rojo)'])})"

    def sentence():
        subject = rng.choice(["", noun_phrase(), noun_phrase(), f"{noun_phrase()} (Fc 、)"])
        return f"(or {subject} (vm {rng.choice(['ve', 'come'])}) {rng.choice(['', noun_phrase()])} (Fp 。))"

    return [sentence() for _ in range(size)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("scheme") / "model"
    rerank.train(other_treebank(), preset="pcfg", jobs=1, output=path)
    return path


def heads(parser):
    return [head for head, _ in parser.parse(SENTENCE).dependencies]


def test_penn_labels_keep_their_rules(trees):
    assert learn_scheme(trees) is PENN


def test_punctuation_conjunctions_and_heads_are_learned_and_saved(saved):
    parser = rerank.load(saved)
    assert parser.scheme == learn_scheme(load_trees(other_treebank()))
    assert parser.scheme.punctuation - PENN.punctuation == {"Fc", "Fp"}
    assert parser.scheme.conjunctions == {"yy"}
    assert heads(parser) == [2, 0, None, 2, 2]


def test_english_spelling_does_not_reach_another_language():
    scheme = learn_scheme(load_trees([*other_treebank(), "(or (Fc ，) (Fe “) (vm ve))"]))
    assert spell(["、", "，", "“", "。"], None, scheme.respellings) == ["、", "，", "“", "。"]


def test_a_table_replaces_the_rules_that_it_names(tmp_path):
    (table := tmp_path / "heads").write_text(
        "# adjectives first\nsn right aq nc\n", "utf-8-sig", newline="\r\n"
    )
    assert heads(rerank.train(other_treebank(), preset="pcfg", heads=table, jobs=1)) == [1, 2, None, 2, 2]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("sn up nc", "heads:1: expected"),
        ("sn left nc, aq", "no label 'nc,'"),
        ("NP left NN", "no rule for any"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, cause):
    (tmp_path / "heads").write_text(text)
    with pytest.raises(rerank.InputError, match=cause):
        rerank.train(other_treebank(), preset="pcfg", heads=tmp_path / "heads")


def test_eval_leaves_out_a_treebanks_own_punctuation():
    gold = "(or (sn (nc pez)) (sv (vm ve)) (Fp 。))"
    assert rerank.evaluate([gold], ["(or (sn (nc pez)) (sv (vm ve) (Fp 。)))"]).f1 == 100


def test_train_begins_with_what_it_read(tmp_path, capsys):
    (tmp_path / "trees").write_text("\n".join(other_treebank(40)), "gb18030")
    options = ["--encoding", "gb18030", "--preset", "pcfg", "-o", str(tmp_path / "model")]
    assert main(["train", str(tmp_path / "trees"), *options]) == 0
    counts, sample, _ = capsys.readouterr().err.splitlines()
    assert "read 40 trees" in counts and sample.endswith("(Fp 。)))")
