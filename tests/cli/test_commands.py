import io
import json
import os
import random
import signal
import subprocess
import sys
import threading

import conllu
import pytest
from nltk import Tree

from rerank.cli import options
from rerank.cli.main import main
from rerank.learn.linear import LEARNERS
from rerank.output.writers import WRITERS
from rerank.parallel.batches import SENTENCES_ALONE
from rerank.text.spelling import leaf

PIZZA = "I ate pizza with cheese .\n"


@pytest.fixture
def run(model_path, monkeypatch, capsys):
    def run(command, text="", *arguments, status=0):
        data = text if isinstance(text, bytes) else text.encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert main([command, "-m", str(model_path), *map(str, arguments)]) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def checked_records(run, text, kind):
    """The JSON records of `text`, once they are known to keep every promise of the format."""
    records = [
        json.loads(line) for line in run("parse", text, "--input", kind, "--format=json", "-n5").splitlines()
    ]
    text = text.removeprefix("\ufeff")
    sources = [text] * len(records) if kind == "text" else text.removesuffix("\n").split("\n") if text else []
    for record, source in zip(records, sources, strict=True):
        assert [source[start:end] for start, end in record["offsets"]] == record["tokens"]
        assert (record["status"] == "empty") == (not record["tokens"]) == (not record["parses"])
        trees, scores = ([parse[key] for parse in record["parses"]] for key in ("tree", "score"))
        assert len(set(trees)) == len(trees) and scores == sorted(scores, reverse=True)
        for tree in map(Tree.fromstring, trees):
            assert (tree.label(), tree.leaves()) == ("TOP", [leaf(token) for token in record["tokens"]])
    return records


def check_through_api(parser, records, text, kind):
    if kind == "text":
        results = parser.parse_text(text)
    elif kind == "lines":
        results = parser.parse_many(text.removeprefix("\ufeff").splitlines())
    else:
        results = parser.parse_many(record["tokens"] for record in records)
    expected = [(one["tokens"], one["parses"][0]["tree"] if one["parses"] else "") for one in records]
    assert [(result.tokens, str(result)) for result in results] == expected


@pytest.mark.parametrize(
    ("kind", "text", "lengths"),
    [
        ("lines", "", []),
        ("lines", "\nDogs bark.\n \t\u00a0\nCats\n\nNo newline", [0, 3, 0, 1, 0, 2]),
        ("tokens", "\ufeff We \t ran . \r\n\r\n! ? ,\r\nof and the of\r\n", [3, 0, 3, 4]),
        ("tokens", "Go .\n" + "dogs and " * 300 + "cats\nGo .\n", [2, 601, 2]),
        ("tokens", "<s> f(x ) -LRB- ] \\ a\\) </s>\n1\u00a0000 \u00a0 \u2028 é\n", [8, 4]),
        ("lines", "a) Mix (the rest\nWe didn’t see “β” (or {it}).\n", [6, 14]),
        ("text", "  “Stop.”  Dr. Li\r\n  can't, e.g. today.\n\n\nA title\n\nGo.", [4, 8, 2, 2]),
        ("text", "Go. We must " + "eat pizza; " * 40 + "rest. Go.", [2, 124, 2]),
    ],
    ids=["empty", "blanks", "spacing", "long", "markup", "brackets", "prose", "long prose"],
)
def test_awkward_input(run, parser, kind, text, lengths):
    records = checked_records(run, text, kind)
    assert [len(record["tokens"]) for record in records] == lengths
    check_through_api(parser, records, text, kind)


@pytest.mark.parametrize("name", ["sentences", "prose"])
def test_public_cases(run, parser, shared, name):
    for case in map(json.loads, (shared / f"cases/{name}.jsonl").read_text("utf-8").splitlines()):
        records = checked_records(run, case["text"], case["input"])
        tokens = [record["tokens"] for record in records]
        assert (len(records), tokens) == (case["records"], case.get("tokens", tokens)), case["name"]
        check_through_api(parser, records, case["text"], case["input"])


def test_every_style_of_quote_and_bracket_parses_alike(parser):
    styles = [('"', '"', "(", ")"), ("``", "''", "-LRB-", "-RRB-"), ("“", "”", "（", "）")]
    lines = ["I ate {} pizza {} {} with cheese {} .".format(*style).split() for style in styles]
    assert len({tuple(result.scores) for result in parser.parse_many(lines)}) == 1


@pytest.mark.parametrize("kind", ["lines", "tokens", "tagged", "text"])
def test_any_unicode(run, kind):
    rng = random.Random(kind)
    awkward = "    ()\\/'\".\t\r\0\x0b\x0c\x1c\x85\xa0\u0301\u200b\u200d\u2028\u2029\u3000\ufeff😀İß"

    def character():
        point = rng.choice(
            [rng.randrange(11, 0x80), rng.randrange(11, 0xD800), rng.randrange(0xE000, 0x110000)]
        )
        return rng.choice([chr(point), rng.choice(awkward)])

    text = "".join("".join(character() for _ in range(rng.randrange(25))) + "\n" for _ in range(150))
    records = checked_records(run, text, kind)
    assert len(run("parse", text, "--input", kind).splitlines()) == len(records)
    sentences = conllu.parse(run("parse", text, "--input", kind, "--format", "conllu"))
    assert [len(sentence) for sentence in sentences] == [
        len(one["tokens"]) for one in records if one["tokens"]
    ]


def test_tags_are_obeyed_and_an_unknown_one_stops_nothing(run):
    first, second = run("parse", "I ate/NN pizza\nI/XYZ ate\n", "--input", "tagged").splitlines()
    assert "(NN ate)" in first
    assert Tree.fromstring(second).leaves() == ["I", "ate"]


def test_output_is_the_same_on_any_number_of_cores(run, workers_used):
    text = "".join(f"I ate {count} pizzas with cheese .\n" for count in range(100))
    assert run("parse", text, "--input=tokens", "-j1") == run("parse", text, "--input=tokens", "-j3")


def test_every_format_and_learner_is_offered():
    assert set(options.FORMATS) == set(WRITERS) and options.LEARNERS == LEARNERS


@pytest.mark.parametrize("stage", [[], ["--first-stage"]])
@pytest.mark.parametrize("layout", ["json", "bllip", "ptb"])
@pytest.mark.parametrize(
    "text", [f"{PIZZA}\n{PIZZA}", f"\n\n{PIZZA}\n\n{PIZZA}\n", "\n"], ids=["one", "ends", "only"]
)
def test_pick_reads_what_parse_writes_blank_lines_included(run, layout, stage, text):
    lists = run("parse", text, "--input=tokens", "-n50", "--format", layout, *stage)
    assert run("pick", lists, "-") == run("parse", text, "--input=tokens")


def test_pick_directs_quotes_by_their_spacing_as_parse_does(run):
    text = 'I ate pizza" with "cheese.\n'
    lists = run("parse", text, "-n50", "--format=json", "--first-stage")
    picked, parsed = (
        json.loads(run(command, given, "--format=json"))["parses"][0]
        for command, given in (("pick", lists), ("parse", text))
    )
    assert (picked["tree"], picked["logprob"]) == (parsed["tree"], pytest.approx(parsed["logprob"]))


@pytest.mark.parametrize("layout", sorted(set(options.FORMATS) - {"csv"}))
def test_an_empty_input_gives_empty_output(run, layout):
    assert run("parse", "", "--format", layout) == run("pick", "", "--format", layout) == ""


def test_explain_and_info(run, parser):
    winner, runner_up = parser.parse(PIZZA).parses[:2]
    text = run("explain", PIZZA)
    assert str(runner_up) in text and f"{winner.score - runner_up.score:+.3f}  in total" in text
    assert "preset: " in run("info")
    assert run("info", "", "--rules").splitlines() == parser.rules()
    assert len(run("info", "", "--features", 1).splitlines()) == 1


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_a_bad_file_gives_one_line_and_leaves_the_output_alone(run, tmp_path, jobs):
    output = tmp_path / "out"
    output.write_text("old")
    late = b"Go.\n\n" * 100 + b" " * 100_000 + b"caf\xe9"  # once workers have started
    (message,) = run("parse", late, jobs, "-o", output, status=1).splitlines()
    assert "<stdin>:201:" in message
    assert "missing.txt: No such file" in run("parse", "", "missing.txt", "-o", output, status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert run("parse", b"caf\xe9", "--encoding", "cp1252", "-o", output) == ""
    assert "café" in output.read_text("utf-8")


@pytest.mark.parametrize("option", ["-n0", "-j-1", "--beam=nan", "--encoding=rot13", "--format=xml"])
def test_bad_usage(option):
    with pytest.raises(SystemExit, match="2"):
        main(["parse", option])


def start(*arguments, before=""):
    code = f"import sys; from rerank.cli.main import main; {before}sys.exit(main())"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, bufsize=0, env=os.environ | ascii_locale, **pipes)


def test_help_needs_no_numpy():
    process = start("parse", "--help", before="sys.modules['numpy'] = None; ")
    assert b"--first-stage" in process.communicate()[0]


@pytest.mark.parametrize(
    ("jobs", "ending", "status"), [(1, "pipe", 141), (2, "pipe", 141), (2, "ctrl-c", 130)]
)
def test_a_co_process_answers_each_line_and_ends_quietly(model_path, jobs, ending, status):
    with start("parse", "-m", model_path, "--input=lines", "-j", jobs) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            for word in ["café", "β"] * SENTENCES_ALONE:
                process.stdin.write(f"I ate {word}.\n".encode())
                assert word in process.stdout.readline().decode()
            if ending == "pipe":
                process.stdout.close()
                process.stdin.write(b"More.\n")
            else:
                process.send_signal(signal.SIGINT)
            assert process.wait() == status
        finally:
            watchdog.cancel()
        assert [line for line in process.stderr if b"compiling" not in line] == []


def test_an_empty_token_is_a_leaf_and_stops_no_batch(parser, workers_used):
    results = list(parser.parse_many([["I", "ate", "."], ["I", "", "ate"], ["we", "ate", "."]], jobs=2))
    assert [result.tree.leaves()[1] for result in results] == ["ate", "_", "ate"]
    assert results[1].tokens == ["I", "", "ate"]


def test_run_on_prose_gets_full_parses(run):
    records = checked_records(run, "I ate pizza with cheese and " * 90, "text")
    assert len(records) == 2 and {record["status"] for record in records} == {"ok"}


@pytest.mark.parametrize("command", ["parse", "explain"])
def test_a_run_ends_by_counting_its_fallback_trees(model_path, tmp_path, capsys, command):
    (tmp_path / "a").write_text(PIZZA)
    (tmp_path / "b").write_text(f"{PIZZA}\n" + f"{'dogs ' * 501}\n" * 2)
    files = [str(tmp_path / name) for name in "ab"]
    assert main([command, "-m", str(model_path), "--input=tokens", *files]) == 0
    message = capsys.readouterr().err.splitlines()[-1]
    assert f"2 sentences have flat fallback trees: the first is sentence 3 of {files[1]}" in message


@pytest.mark.parametrize("kind", ["lines", "tokens", "tagged", "sgml"])
def test_a_line_past_the_limit_gets_an_empty_record_and_the_rest_is_parsed(
    model_path, tmp_path, capsys, kind
):
    lines = ["dogs ate", "a " * 1_000_000, "cats ate"]
    (tmp_path / "in").write_text(
        "".join(f"<s> {line} </s>\n" if kind == "sgml" else f"{line}\n" for line in lines)
    )
    assert main(["parse", "-m", str(model_path), "--input", kind, str(tmp_path / "in")]) == 1
    output, messages = capsys.readouterr()
    assert [line.count("ate") for line in output.splitlines()] == [1, 0, 1]
    assert "in:2: a sentence of more than 1,000,000 characters" in messages


def test_a_message_shows_control_characters_and_does_not_send_them(run):
    assert "␛[2J: No such file" in run("parse", "", "\x1b[2J", status=1)
