"""Learning from unlabelled text, with a teacher and without."""

import gzip
import json
from dataclasses import replace

import pytest
from toy_english import toy_treebank
from toy_parsers import quick_training

import rerank
from rerank.cli.main import main
from rerank.neural.training.course import Box, repeats_of
from rerank.text.tokeniser import Tokeniser
from rerank.training import assembly, shelf
from rerank.training.checkpoints import Checkpoints
from rerank.training.labelling import NewSentences, read_unlabelled
from rerank.trees.brackets import write_tree
from rerank.unlabelled import TextFile

TREES, DEV, TEST = toy_treebank(12, seed=1), toy_treebank(30, seed=2), toy_treebank(80, seed=3)
TEXT = [
    list(tree.words)
    for tree in toy_treebank(200, seed=4)
    if list(tree.words) not in [list(t.words) for t in TEST]
]


def score(parser):
    return rerank.evaluate(TEST, [parser.parse(tree.words, first_stage=True).tree for tree in TEST]).f1


def read(text, treebank=DEV):
    with Checkpoints().or_temporary() as folder:
        steps = read_unlabelled(text, Tokeniser(), NewSentences(treebank), folder)
        return [" ".join(words) for step in steps for words in shelf.unpacked_words(folder.get(step)["text"])]


def test_text_may_be_files_strings_or_tokens(tmp_path):
    (tmp_path / "a").write_bytes("\ufeffIt (nearly)\r\nran. “Stop!”".encode())
    (tmp_path / "b.gz").write_bytes(gzip.compress("café, noir\nthé".encode("latin-1")))
    items = [tmp_path / "a", TextFile(tmp_path / "b.gz", "tokens", "latin-1"), "One. Two.", "Yes", ["a", "("]]
    from_a = ["It -LRB- nearly -RRB- ran .", "`` Stop ! ''"]
    assert read(items) == [*from_a, "café, noir", "thé", "One .", "Two .", "Yes", "a -LRB-"]
    assert read(tmp_path / "a") == read([str(tmp_path / "a")]) == read(TextFile(tmp_path / "a")) == from_a


@pytest.mark.parametrize("text", ["missing file", ["missing.txt"], ["missing/"], [__file__, "missing"]])
def test_a_mistyped_file_is_not_a_sentence(text):
    with pytest.raises(rerank.InputError, match="missing"):
        read(text)


def test_repeats_run_ons_and_the_treebanks_sentences_are_left_out():
    assert read([["a"], [], ["a"], ["b"] * 101, DEV[0].words, ["c"]], DEV) == ["a", "c"]


def test_the_treebank_is_repeated_only_beside_much_more_text():
    assert [repeats_of(DEV[:10], [Box("", size, 0, None)]) for size in (0, 20, 120, 9999)] == [1, 1, 3, 5]


def test_a_teacher_improves_the_first_stage(parser):
    alone = rerank.train(TREES, DEV, preset="pcfg", jobs=1)
    taught = rerank.train(TREES, DEV, preset="pcfg", unlabelled=TEXT, teacher=parser, jobs=1)
    assert score(taught) > score(alone) + 3
    assert taught.card["training trees"] == len(TREES) and 100 < taught.card["model-labelled trees"] <= len(
        TEXT
    )
    assert taught.card["labelled by"] == "preset pcfg" and "labelled by" not in alone.card


def test_without_a_teacher_the_first_stage_learns_the_texts_words():
    text = [["I", "ate", "the", "quince", *tree.words] for tree in TREES]
    with quick_training():
        alone, after = (rerank.train(DEV, TREES, unlabelled=given, jobs=1) for given in (None, text))
    known, new = (
        each.parse("I ate the quince.", first_stage=True).parses[0].logprob for each in (after, alone)
    )
    assert known > new + 1 and after.card["labelled by"].startswith("itself")


def test_a_network_learns_the_text_and_the_grammar_keeps_its_size(parser):
    pytest.importorskip("torch")
    text = [["I", "ate", "the", "quince", word] for word in ".?"]
    with quick_training():
        taught = rerank.train(TREES, DEV, preset="neural", epochs=1, unlabelled=text, teacher=parser, jobs=1)
    state = taught.proposer.state()
    assert "quince" in state["network"]["encoder"]["forms"]
    assert "quince" not in json.dumps(state["first_stage"]["lexicon"], default=str)


def test_a_teacher_of_another_scheme_is_refused(parser):
    foreign = [
        replace(tree, names=tuple(n if n == "TOP" else n.lower() + "x" for n in tree.names)) for tree in DEV
    ]
    with pytest.raises(rerank.InputError, match="another scheme.*NP"):
        rerank.train(foreign, preset="pcfg", unlabelled=TEXT, teacher=parser)


def test_labels_outlast_an_interruption_but_not_a_change_of_teacher(parser, tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "SENTENCES_A_BOX", 40)
    real, calls, stop_at = rerank.Parser.parse_many, [], [2]

    def watched(*arguments, **options):
        if len(calls) in stop_at:
            raise KeyboardInterrupt
        calls.append(1)
        return real(*arguments, **options)

    def run(name, teacher=parser):
        calls.clear()
        rerank.train(
            TREES, DEV, preset="pcfg", unlabelled=TEXT, teacher=teacher, jobs=1, output=tmp_path / name
        )
        return len(calls)

    monkeypatch.setattr(rerank.Parser, "parse_many", watched)
    for name in ("resumed", "changed"):
        with pytest.raises(KeyboardInterrupt):
            run(name)
    stop_at.clear()
    other = rerank.train(DEV, preset="pcfg", jobs=1)
    assert run("whole") == run("resumed") + 2 == run("changed", other)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_another_run_leaves_an_interrupted_ones_labels(parser, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("rerank.training.assembly.repeats_of", lambda *trees: 1 / 0)
        rerank.train(TREES, DEV, preset="pcfg", unlabelled=TEXT, teacher=parser, output=tmp_path / "model")
    rerank.train(TREES, DEV, preset="pcfg", output=tmp_path / "model")
    assert len(list(tmp_path.glob("model.checkpoints/*/labels.*"))) == 1


def test_faults_in_the_text_are_reported(tmp_path):
    (tmp_path / "text").write_text("<s> One <s> Two </s>")
    with pytest.warns(match="an <s> has no </s>"):
        assert read(TextFile(tmp_path / "text", "sgml")) == ["One", "Two"]
    with pytest.raises(rerank.InputError, match="kind of text 'prose'"):
        read(TextFile(tmp_path / "text", "prose"))


def test_the_command(model_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trees").write_text("\n".join(map(write_tree, DEV)))
    (tmp_path / "a").write_text("Kim ate a quince\nAda saw a quince\n")
    (tmp_path / "b").write_text("Ada ate a quince\n")
    options = f"--preset pcfg --unlabelled a b --input lines --teacher {model_path} -o model"
    assert main(["train", "trees", *options.split()]) == main(["info", "-m", "model"]) == 0
    assert "model-labelled trees: 3\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    "options",
    ["--teacher english", "--input lines", "--encoder x", "--epochs 2", "--nbest x --unlabelled x"],
)
def test_options_that_would_do_nothing_are_bad_usage(options, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", "trees", "-o", "model", *options.split()])
    assert options.split()[-2] in capsys.readouterr().err.splitlines()[-1]


def test_saved_parses_teach_as_the_teacher_does(parser, model_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trees").write_text("\n".join(map(write_tree, DEV)))
    (tmp_path / "text").write_text("".join(" ".join(words) + "\n" for words in sorted(TEXT, key=len)))
    for command in (
        f"parse text --input tokens -m {model_path} -n 5 --format json -o parses.gz",
        f"train trees --preset pcfg --unlabelled text --input tokens --teacher {model_path} -o taught",
        "train trees --preset pcfg --labelled parses.gz parses.gz -o told",
    ):
        assert main(command.split()) == 0
    assert rerank.load("./told").rules() == rerank.load("./taught").rules() != parser.rules()
    assert main("train trees --preset pcfg --labelled text -o told".split()) == 1  # noqa: SIM905


def test_with_much_text_the_reranker_learns_from_a_part_that_the_network_never_saw(parser, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(shelf, "SENTENCES_A_BOX", 10)
    monkeypatch.setattr(assembly, "UNSEEN_BOXES", 2)
    given = {}
    for name in ("network", "taught_reranker"):

        def watched(*arguments, name=name, real=getattr(assembly.Steps, name)):  # noqa: B008
            given[name] = {box.name for box in arguments[1 if name == "network" else 2]}
            return real(*arguments)

        monkeypatch.setattr(assembly.Steps, name, watched)
    with quick_training():
        taught = rerank.train(TREES, DEV, preset="neural", epochs=1, unlabelled=TEXT, teacher=parser, jobs=1)
    assert len(given["taught_reranker"]) == 2 and not given["taught_reranker"] & given["network"]
    assert "head_words" in taught.reranker.columns and taught.parse("Kim ate.").status == "ok"
