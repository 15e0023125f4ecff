"""Training from end to end: seeds, folds, small and odd treebanks, interruptions and bad arguments."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from random_trees import random_tree
from small_grammars import QUICK, texts
from toy_english import toy_treebank
from toy_parsers import assert_sound, quick_training

import rerank
from rerank import InputError
from rerank.cli.main import main
from rerank.grammar.backbone import Backbone
from rerank.presets import PRESETS
from rerank.search.first_stage import MAX_WORDS
from rerank.training import assembly, grammars
from rerank.training import steps as training_steps
from rerank.training.checkpoints import Checkpoints, checkpoints_beside
from rerank.training.grammars import FULL, Plan, jackknife, train_member
from rerank.training.steps import Steps
from rerank.trees.brackets import read_tree, write_tree

TREES = toy_treebank(50, seed=3)
LONG_STEPS = (
    11  # choosing the cycles, two grammars for all trees and each of three folds, the reranker, the card
)


@pytest.fixture(autouse=True)
def quickly():
    with quick_training():
        yield


def written(path, trees):
    path.write_text("".join(write_tree(tree) + "\n" for tree in trees), encoding="utf-8")
    return str(path)


@pytest.mark.parametrize("preset", ["pcfg", "classic"])
def test_the_same_seed_gives_the_same_file_on_any_number_of_cores(tmp_path, capsys, preset):
    treebank = written(tmp_path / "trees", toy_treebank(160))

    def model(seed, jobs):
        options = ["--preset", preset, "--seed", str(seed), "-j", str(jobs)]
        assert main(["train", treebank, "-o", str(tmp_path / "model"), *options]) == 0
        return (tmp_path / "model").read_bytes()

    assert model(1, 1) == model(1, 17)
    assert {path.name for path in tmp_path.iterdir()} == {"trees", "model"}
    printed = capsys.readouterr()
    assert not printed.out and all(name in printed.err for name in ("first stage", "reranked", "oracle"))


def test_other_seeds_and_other_members_of_a_product_give_other_grammars():
    weights = [
        grammar.weights.tobytes()
        for seed in (0, 1)
        for grammar in rerank.train(TREES, seed=seed, jobs=1).proposer.first_stage.grammars
    ]
    assert len(set(weights)) == len(weights) == 4


def plan_for(trees, preset):
    return Plan(trees, Backbone.of(trees), replace(PRESETS[preset], folds=3), 0, QUICK)


@pytest.mark.parametrize("size", [2, 3, 10, 50])
def test_folds_divide_the_trees(size):
    plan = plan_for(TREES[:size], "pcfg")
    assert [tree for fold in plan.folds for tree in plan.trees[plan.left_out(fold)]] == plan.kept(FULL)
    for fold in plan.folds:
        left_out = set(plan.trees[plan.left_out(fold)])
        assert left_out and set(plan.kept(fold)) == set(plan.trees) - left_out


@pytest.mark.parametrize("preset, cycles", [("pcfg", 0), ("classic", 2)])
def test_a_folds_proposer_does_not_depend_on_its_fold(preset, cycles):
    plan = plan_for(TREES, preset)
    others = list(TREES)
    others[plan.left_out(1)] = [
        replace(tree, words=[f"{word}ish" for word in tree.words]) for tree in TREES[:17]
    ]
    assert len(others) == len(TREES)
    one, other = (train_member(each, cycles, 1, 0, 1) for each in (plan, replace(plan, trees=others)))
    np.testing.assert_equal(one, other)


@pytest.mark.parametrize("preset, cycles", [("pcfg", 0), ("classic", 1)])
def test_jackknifed_lists_know_no_word_or_rule_that_only_their_fold_has(preset, cycles):
    secret_rule = read_tree("(TOP (S (NP (NNS dogs) (JJ red)) (VP (VBD ate)) (. .)))")
    secret_word = read_tree("(TOP (S (NP (NNS zorbs)) (VP (VBD ate)) (. .)))")
    twin = replace(secret_word, words=["yorbs", "ate", "."])
    plan = plan_for([*[secret_rule, secret_word] * 5, twin, *TREES], preset)
    with ThreadPoolExecutor(1) as pool:
        examples = jackknife(plan, cycles, pool, 1, Checkpoints(), False)
        full = Steps(plan, [], Checkpoints(), None, 1, False).grammars(cycles)
    lists = dict(examples)
    assert all(list(nbest.words) == list(tree.words) for tree, nbest in examples)
    assert write_tree(secret_rule) in texts(full.propose([secret_rule.words])[0])
    assert secret_rule not in lists or write_tree(secret_rule) not in texts(lists[secret_rule])
    np.testing.assert_equal(lists[secret_word].scores["logprob"], lists[twin].scores["logprob"])
    assert (
        full.propose([secret_word.words])[0].scores["logprob"][0]
        > full.propose([twin.words])[0].scores["logprob"][0]
    )


def relabelled(tree):
    return re.sub(r"\((?!TOP)(\S+)", lambda match: f"(é.{match[1].lower().strip('-')}", write_tree(tree))


LONG = f"(TOP (S {'(NNS dogs) ' * (MAX_WORDS + 1)}))"
TREEBANKS = {
    "fifty trees": TREES,
    "three trees": TREES[:3],
    "other labels": [relabelled(tree) for tree in TREES],
    "random trees": [random_tree(random.Random(seed)) for seed in range(20)],
    "one tree thrice": TREES[:1] * 3,
    "no binary rule": ["(TOP (A a))", "(TOP (X (B b)))", "(TOP (A c))"],
    "no chain": ["(TOP (A a) (B b))", "(TOP (B b) (A a) (A a))", "(TOP (A a) (B c))"],
    "nothing shared": ["(TOP (X (A a) (A a)))", "(TOP (Y (B b) (B b) (B b)))", "(TOP (Z (C c)))"],
    "trees past the length limit": [LONG, *TREES[:5], LONG],
}


@pytest.mark.parametrize("preset", ["pcfg", "classic"])
@pytest.mark.parametrize("name", TREEBANKS)
def test_small_and_odd_treebanks_give_working_models(tmp_path, name, preset):
    rerank.train(TREEBANKS[name], preset=preset, jobs=1, output=tmp_path / "model")
    parser = rerank.load(tmp_path / "model")
    assert parser.card["training trees"] + parser.card["dev trees"] == len(TREEBANKS[name])
    json.dumps(parser.card, allow_nan=False)
    for tokens in (["a"], ["a", "b"], ["I", "ate", "pizza", "with", "cheese", "."]):
        assert_sound(parser.parse(tokens), tokens)
    if len(TREEBANKS[name]) == len(TREES):
        gold = TREEBANKS[name]
        assert rerank.evaluate(gold, [parser.parse(tree.words).tree for tree in TREES]).f1 > 80


def test_the_card_reports_the_scores_on_the_given_dev_trees():
    dev = toy_treebank(30, seed=4)
    parser = rerank.train(iter(TREES), iter(dev), jobs=1)
    assert (parser.card["training trees"], parser.card["dev trees"]) == (50, 30)
    for name, first_stage in (("first stage", True), ("reranked", False)):
        trees = [parser.parse(tree.words, first_stage=first_stage).tree for tree in dev]
        assert parser.card["dev F1"][name] == pytest.approx(rerank.evaluate(dev, trees).f1, abs=0.01)
    assert parser.card["dev F1"]["oracle"] == max(parser.card["dev F1"].values())


@pytest.fixture
def work(monkeypatch):
    """Lists the long steps as they start. Those from number `work.stop_at` on are interrupted."""

    class Work(list):
        stop_at = None

    steps = Work()

    def watch(module, name):
        real = getattr(module, name)

        def watched(*args, **options):
            if len(steps) == steps.stop_at:
                raise KeyboardInterrupt
            steps.append(name)
            return real(*args, **options)

        monkeypatch.setattr(module, name, watched)

    watch(training_steps, "choose_cycles")
    watch(grammars, "train_member")
    watch(training_steps, "train_reranker")
    watch(assembly, "training_card")
    return steps


def interrupted(work, step, output):
    work.clear()
    work.stop_at = step
    with pytest.raises(KeyboardInterrupt):
        rerank.train(TREES, jobs=1, output=output)
    assert not output.exists()
    work.clear()
    work.stop_at = None


@pytest.mark.parametrize("step", [1, 4, LONG_STEPS - 1])
def test_an_interrupted_run_goes_on_to_the_same_model(tmp_path, work, step):
    rerank.train(TREES, jobs=1, output=tmp_path / "whole")
    every_step = list(work)
    interrupted(work, step, tmp_path / "resumed")
    rerank.train(TREES, jobs=1, output=tmp_path / "resumed")
    assert work == every_step[step:]
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert {path.name for path in tmp_path.iterdir()} == {"whole", "resumed"}


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"trees": [replace(TREES[0], words=["new", *TREES[0].words[1:]]), *TREES[1:]]},
        {"trees": TREES[::-1]},
        {"dev": TREES[:5]},
        {"preset": "pcfg"},
        {"learner": "perceptron"},
    ],
    ids=["seed", "word", "order", "dev", "preset", "learner"],
)
def test_other_data_or_settings_never_resume(tmp_path, work, change):
    interrupted(work, LONG_STEPS - 1, tmp_path / "after")
    for name in ("after", "fresh"):
        rerank.train(**{"trees": TREES} | change, jobs=1, output=tmp_path / name)
    assert (tmp_path / "after").read_bytes() == (tmp_path / "fresh").read_bytes()


def test_damaged_checkpoints_are_made_again(tmp_path, work):
    interrupted(work, LONG_STEPS - 1, tmp_path / "model")
    for path in tmp_path.glob("*/*/*"):
        path.write_bytes(path.read_bytes()[:-30])
    rerank.train(TREES, jobs=1, output=tmp_path / "model")
    assert len(work) == LONG_STEPS


@pytest.mark.parametrize(
    "arguments, named",
    [
        ("good broken -o model", "broken:2"),
        ("good --dev broken -o model", "broken:2"),
        ("good missing -o model", "missing"),
        ("good --dev empty -o model", "empty|dev"),
        ("two -o model", "3 trees"),
        ("good -o nowhere/model", "nowhere"),
        ("good -o good/model", "good/model"),
        ("good -o .", "folder"),
        ("good --nbest missing -o model", "missing"),
        ("good --unlabelled missing -o model", "missing"),
        ("good --unlabelled empty -o model", "no sentence"),
        ("good --unlabelled good -o model", "good: .*trees"),
        ("good --unlabelled text --teacher missing -o model", "missing"),
        ("good --unlabelled text --teacher good -o model", "not a rerank model"),
    ],
)
def test_bad_files_are_found_before_the_work(tmp_path, monkeypatch, capsys, work, arguments, named):
    monkeypatch.chdir(tmp_path)
    for name, trees in (("good", TREES), ("two", TREES[:2]), ("empty", [])):
        written(tmp_path / name, trees)
    (tmp_path / "broken").write_text("(S (N a))\n(S (N b)))\n")
    (tmp_path / "text").write_text("Some text.")
    assert main(["train", *arguments.split()]) == 1
    (message,) = (
        line for line in capsys.readouterr().err.splitlines() if not re.search(r"\bread\b", line[:30])
    )
    assert re.search(named, message) and not work
    assert {path.name for path in tmp_path.iterdir()} == {"good", "two", "empty", "broken", "text"}


@pytest.mark.parametrize("option", ["preset", "learner"])
def test_unknown_choices_are_named(option):
    with pytest.raises(InputError, match=f"{option} 'best'"):
        rerank.train(TREES, **{option: "best"})


@pytest.mark.parametrize("with_dev", [False, True])
def test_a_reranker_learns_from_another_parsers_lists(tmp_path, with_dev):
    """The other parser always prefers a tree with a wrong label."""

    def candidates(tree):
        return [write_tree(tree).replace("(NP", "(WRONG").replace("(VP", "(WRONG"), write_tree(tree)]

    def files(name, trees):
        records = [
            f"2 {k}\n-10.0\n{wrong}\n-11.0\n{right}\n\n"
            for k, (wrong, right) in enumerate(map(candidates, trees))
        ]
        (tmp_path / f"{name}.lists").write_text("".join(records))
        return written(tmp_path / name, trees), str(tmp_path / f"{name}.lists")

    (gold, lists), (dev, dev_lists) = files("train", TREES), files("dev", toy_treebank(10, seed=6))
    options = ["--dev", dev, "--dev-nbest", dev_lists] * with_dev
    assert main(["train", gold, "--nbest", lists, "-o", str(tmp_path / "model"), *options]) == 0
    parser = rerank.load(tmp_path / "model")
    assert parser.card["dev trees"] == (10 if with_dev else 5)
    assert parser.card["dev F1"]["first stage"] < parser.card["dev F1"]["reranked"] == 100
    for tree in toy_treebank(5, seed=7):
        assert str(parser.rerank(candidates(tree))) == write_tree(tree)
    with pytest.raises(InputError, match="no grammar"):
        parser.parse("Dogs ate.")


def test_a_run_resumes_with_its_output_inside_the_treebanks_folder(tmp_path, work):
    written(tmp_path / "a.mrg", TREES)
    command = ["train", str(tmp_path), "-j1", "-o", str(tmp_path / "my.model")]
    work.stop_at = LONG_STEPS - 1
    assert main(command) == 130
    work.clear()
    work.stop_at = None
    assert main(command) == 0 and len(work) == 1
    assert main([*command, "--preset=pcfg"]) == 0  # nor is the finished model a treebank


def test_two_runs_on_one_output_keep_out_of_each_others_way(tmp_path):
    with checkpoints_beside(tmp_path / "model", "run") as slow:
        slow.put("first", {"done": 1})
        with checkpoints_beside(tmp_path / "model", "run") as quick:
            quick.put("first", {"done": 2})
        slow.put("second", {"done": 3})
        assert slow.get("first") == {"done": 1}
        assert slow.path("first").parent.stat().st_mode & 0o077 == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("option", [{"epochs": 3}, {"adapters_only": True}])
def test_options_of_other_presets_are_refused(option):
    with pytest.raises(InputError, match="the pcfg preset has no"):
        rerank.train(TREES, preset="pcfg", **option)


def test_the_second_of_two_runs_resumes_after_the_first_has_finished(tmp_path):
    with (
        checkpoints_beside(tmp_path / "model", "run"),
        suppress(KeyboardInterrupt),
        checkpoints_beside(tmp_path / "model", "run") as second,
    ):
        second.put("step", {"done": 1})
        raise KeyboardInterrupt
    with checkpoints_beside(tmp_path / "model", "run") as again:
        assert again.get("step") == {"done": 1}
