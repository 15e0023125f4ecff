"""Folders and JSON Lines in, and records that say where they came from."""

import gzip
import io
import json
from pathlib import Path

import conllu
import pandas
import pytest

from rerank import InputError
from rerank.cli.main import main


@pytest.fixture
def run(model_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments, status=0, command="parse"):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        assert main([command, "-m", str(model_path), *arguments]) == status
        output, messages = capsys.readouterr()
        run.messages = [line for line in messages.splitlines() if "compiling" not in line]
        return [json.loads(line) for line in output.splitlines()] if "--format=json" in arguments else output

    return run


FOLDER = {
    "docs/b.md": "# Dogs\n\nWe **ate**.",
    "docs/a.TXT": "I ate.  Kim\nsaw it.",
    "docs/sub/c.jsonl.gz": gzip.compress(b'\n{"text": "Go. We ate.", "id": 7, "x": NaN}\n'),
    "docs/picture.png": b"\x89",
    "docs/.hidden.txt": "No.",
}


def test_a_folder_gives_its_documents_in_order(run):
    records = run(FOLDER, "docs", "--format=json")
    assert [(one["file"], one.get("line"), one["sentence"], one["text"]) for one in records] == [
        ("docs/a.TXT", None, 1, "I ate."),
        ("docs/a.TXT", None, 2, "Kim\nsaw it."),
        ("docs/b.md", None, 1, "Dogs"),
        ("docs/b.md", None, 2, "We **ate**."),
        ("docs/sub/c.jsonl.gz", 2, 1, "Go."),
        ("docs/sub/c.jsonl.gz", 2, 2, "We ate."),
    ]
    assert (records[-1]["meta"], records[-1]["offsets"][0]) == ({"id": 7, "x": None}, [4, 6])
    assert run.messages == ["rerank: passed over 1 file not ending in .txt, .md or .jsonl"]


def test_other_formats_name_the_source_too(run):
    blocks = [block.metadata for block in conllu.parse(run(FOLDER, "docs", "--format=conllu"))]
    assert [block.get("newdoc id") for block in blocks[::2]] == [
        "docs/a.TXT",
        "docs/b.md",
        "docs/sub/c.jsonl.gz:2",
    ]
    assert [(block["sent_id"], block["sentence"]) for block in blocks[3:5]] == [("4", "2"), ("5", "1")]
    assert "newdoc id" not in blocks[1]
    assert "2 of docs/b.md" in run({}, "docs", "--format=html")
    assert "Sentence 2 of docs/b.md" in run({}, "docs", command="explain")
    assert run({"d.txt": "\nGo .\n"}, "d.txt", "--input=tokens", "--format=conllu").startswith(
        "# newdoc id = d.txt"
    )


def test_pick_keeps_the_source(run):
    run(FOLDER, "docs", "--format", "json", "-n5", "-o", "lists")
    keys = "file", "line", "sentence", "text", "meta"
    parsed, picked = run({}, "docs", "--format=json"), run({}, "lists", "--format=json", command="pick")
    assert [list(map(one.get, keys)) for one in picked] == [list(map(one.get, keys)) for one in parsed]


def test_a_bad_file_in_a_folder_is_named_and_the_rest_is_parsed(run):
    files = {"docs/a.txt": b"caf\xe9", "docs/b.txt.gz": b"plain", "docs/d.txt": "I ate."}
    Path("docs").mkdir()
    Path("docs/c.txt").symlink_to("gone")
    assert run(files, "docs", "-o", "out", status=1) == "" and Path("out").read_text().count("(TOP") == 1
    assert [message.split(":")[1].strip() for message in run.messages] == [
        "docs/a.txt",
        "docs/b.txt.gz",
        "docs/c.txt",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not one whole JSON object"),
        (b'["I ate."]', "expected a JSON object"),
        (b'{"body": "I ate."}', "no field 'text' (it has 'body'); choose one with --field"),
        (b'{"text": null}', "is null"),
        (b'{"text": "caf\xe9"}', "--encoding"),
        (b"[" * 100_000, "not one whole JSON object"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_the_rest_is_parsed(run, line, cause):
    content = (
        b'\xef\xbb\xbf{"text": "I ate \\ud83d\\ude00.", "cut": "\\ud83d"}\r\n' + line + b'\r\n{"text": "Go."}'
    )
    assert [one["line"] for one in run({"a.jsonl": content}, "a.jsonl", "--format=json", status=1)] == [1, 3]
    (message,) = run.messages
    assert message.startswith("rerank: a.jsonl:2: ") and cause in message


def test_options_choose_the_kind_the_field_and_abbreviations(run):
    files = {"a": '{"body": "Ask the Temp. He knows.", "text": 1}'}
    (record,) = run(files, "a", "--input=jsonl", "--field=body", "--abbreviation=Temp.", "--format=json")
    assert record["meta"] == {"text": 1}


def test_a_folder_without_documents_and_an_output_among_them_are_refused(run):
    run({"empty/a.png": b""}, "empty", status=1)
    assert "has no .txt" in run.messages[0]
    run(FOLDER, "docs", "-o", "docs/b.md", status=1)
    assert "is also read" in run.messages[-1]


def test_a_table_opens_in_pandas_and_holds_no_formula(run):
    text = 'Kim ate "é", salt\r\nand cheese.\r\n\r\n=1+1 ate.\n\n@dogs ate.\n\n-2 dogs ate.\n\n+ dogs ate.'
    output = run({"=a.txt": text}, "=a.txt", "--format=csv")
    table = pandas.read_csv(io.BytesIO(output.encode()))
    assert (
        output.startswith("\ufeff")
        and set(table.file) == {"'=a.txt"}
        and set(table.sentence) == {1, 2, 3, 4, 5}
    )
    assert [cell.removeprefix("'") for cell in table.text] == [
        text[a:b] for a, b in zip(table.start, table.end, strict=True)
    ]
    assert not table.text.str[0].isin(list("=+-@")).any()
    assert list(pandas.read_csv(io.StringIO(run({"b.txt": ""}, "b.txt", "--format=csv")))) == list(table)


def test_many_documents_from_python(parser, workers_used):
    column = pandas.Series(["I ate. We ate.", None, "", "Kim saw it."], index=[9, 8, 7, 6])
    documents = list(parser.parse_documents(column, jobs=2))
    assert [[result.to_dict() for result in one] for one in documents] == [
        [result.to_dict() for result in parser.parse_text(prose, jobs=1)] for prose in column
    ]
    assert [result.text for result in documents[0]] == ["I ate.", "We ate."]
    assert len(next(parser.parse_documents(iter(lambda: "I ate.", None)))) == 1  # it is lazy
    with pytest.raises(InputError, match="document 1: "):
        list(parser.parse_documents(["I ate.", 3]))
