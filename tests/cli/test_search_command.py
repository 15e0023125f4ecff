"""`rerank search`, and the options that change labels."""

import csv
import io
import json
from pathlib import Path

import conllu
import pytest

from rerank.cli.main import main

TEXT = "Kim saw the  old dogs (cats).\n\nI ate\npizza. We opened a gate.\n"


@pytest.fixture
def run(annotated_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    for name, text in {"a.txt": TEXT, "b.md": "", "c.txt": "ate now."}.items():
        Path("notes", name).write_text(text)

    def run(*arguments, status=0):
        assert main([*arguments, *["-m", str(annotated_path)] * (arguments[0] != "eval")]) == status
        output, run.messages = capsys.readouterr()
        return output

    return run


def test_a_hit_has_its_file_sentence_offsets_and_words(run):
    hits = [json.loads(line) for line in run("search", "/^VP/", "notes/a.txt", "--format=json").splitlines()]
    assert [(hit["file"], hit["sentence"]) for hit in hits] == [("notes/a.txt", k) for k in (1, 2, 3)]
    assert [TEXT[hit["start"] : hit["end"]] for hit in hits] == [hit["text"] for hit in hits]
    assert hits[1]["words"] == ["ate", "pizza"]
    rows = csv.DictReader(
        io.StringIO(run("search", "VP", "notes/a.txt", "--format=csv").removeprefix("\ufeff"))
    )
    assert [(row["text"], int(row["end"])) for row in rows] == [(hit["text"], hit["end"]) for hit in hits]
    assert run("search", "VP < (NP << pizza)", "notes") == "notes/a.txt:2:33-42\tVP\tate pizza\n"
    assert run("search", "SBAR", "notes") == ""


def test_every_file_has_a_count(run):
    assert (
        run("search", "NP-SBJ", "notes", "--count", "--functions")
        == "notes/a.txt\t3\nnotes/b.md\t0\nnotes/c.txt\t0\n"
    )
    assert run("search", "VP", "notes/b.md", "notes/c.txt", "--count", "--format=csv").splitlines()[1:] == [
        "notes/b.md,0,0",
        "notes/c.txt,1,1",
    ]


def test_a_function_tag_in_the_pattern_needs_the_option(run, recwarn):
    assert run("search", "NP-SBJ", "notes") == "" and run.messages.count("--functions") == 1


def test_saved_output_gives_the_same_hits(run):
    wanted = run("search", "NP-SBJ > (S > ROOT)", "notes", "--functions", "--root=ROOT")
    run("parse", "notes", "--format=json", "-n3", "-o", "parsed.json.gz")
    run("parse", "notes", "--functions", "--root=ROOT", "-o", "parsed.mrg")
    assert Path("parsed.mrg").read_text().startswith("(ROOT (S (NP-SBJ (NNP Kim))")
    options = "--input=trees", "--functions", "--root=ROOT"
    assert run("search", "NP-SBJ > (S > ROOT)", "parsed.json.gz", *options) == wanted != ""
    assert run("search", "NP-SBJ", "parsed.mrg", *options).splitlines()[1] == "parsed.mrg:2:0-1\tNP-SBJ\tI"
    assert run("search", "NP $. VP", "parsed.mrg", "--input=trees", "--count") == "parsed.mrg\t3\n"
    assert run("search", "PRN", "parsed.mrg", "--input=trees").endswith("\t( cats )\n")


def test_a_bad_pattern_stops_the_run_before_any_work(run):
    assert run("search", "NP <", "missing.txt", status=1) == "" and "character 4" in run.messages


def test_records_have_heads_parents_and_functions(run):
    record = json.loads(run("parse", "notes/a.txt", "--format=json").splitlines()[1])
    found = [
        [each[key] for key in ("label", "text", "head", "parent", "functions")]
        for each in record["constituents"]
    ]
    assert found == [
        ["S", "I ate\npizza.", 1, None, []],
        ["NP", "I", 0, 0, ["SBJ"]],
        ["VP", "ate\npizza", 1, 0, []],
        ["NP", "pizza", 2, 2, []],
    ]
    assert "-SBJ" not in record["parses"][0]["tree"]
    tokens = conllu.parse(run("parse", "notes/a.txt", "--format=conllu"))[1]
    assert [(each["upos"], each["head"], each["deprel"]) for each in tokens[1:3]] == [
        ("VERB", 0, "root"),
        ("NOUN", 2, "obj"),
    ]


def test_function_tags_are_scored_on_the_brackets_that_match(run):
    Path("gold").write_text("(S (NP-SBJ-1 (A a)) (VP (B b) (PP-LOC-PRD (C c)) (NP-TMP (D d) (E e))))")
    Path("test").write_text("(S (NP-SBJ (A a)) (VP-ADV (B b) (PP-PRD (C c)) (NP-TMP (D d)) (E e)))")
    scores = json.loads(run("eval", "gold", "test", "--functions", "--json"))["functions"]
    assert [scores[key] for key in ("matched", "gold", "test")] == [2, 3, 3] and scores["by_tag"]["SBJ"][
        "f1"
    ] == 100
    assert "\nLOC " in run("eval", "gold", "test", "--functions")
    Path("test").write_text("(S (A a) (B b) (C c) (D d) (E e))")
    assert run("eval", "gold", "test", "--functions", status=1) == "" and "parse --functions" in run.messages


@pytest.mark.parametrize("layout", ["ptb", "pretty", "json"])
def test_trees_are_not_searched_as_prose(model_path, tmp_path, capsys, layout):
    (text := tmp_path / "text").write_text("The dogs ate.")
    parses, model = str(tmp_path / "parses"), ["-m", str(model_path)]
    assert main(["parse", str(text), "--format", layout, "-o", parses, *model]) == 0
    assert main(["search", "NP", parses, *model]) == 1
    assert "--input trees" in capsys.readouterr().err


def test_paths_may_come_after_options(model_path, tmp_path, capsys):
    (text := tmp_path / "text").write_text("The dogs ate.")
    assert main(["search", "NP", "--count", str(text), "-m", str(model_path), str(text)]) == 0
    assert str(text) in capsys.readouterr().out
    assert main(["search", "NP", "-m", str(model_path), "--", str(text)]) == 0
    with pytest.raises(SystemExit):  # or a second dev file would be trained on
        main(["train", "trees", "--dev", "one", "two", "-o", "model"])
