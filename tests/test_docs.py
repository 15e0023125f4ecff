"""The examples in the manual run as they are printed, on the shipped models."""

import io
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

from rerank.cli.main import main

PAGES = [Path(__file__).parents[1] / "docs" / name for name in ("commands.md", "api.md", "migrating.md")]
COMMANDS = [line for page in PAGES for line in re.findall(r"^\$ (.*)", page.read_text("utf-8"), re.MULTILINE)]


@pytest.mark.parametrize("pipeline", COMMANDS)
def test_command(pipeline, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = ""
    for program, *arguments in map(shlex.split, pipeline.split(" | ")):
        if program == "echo":
            text = " ".join(arguments) + "\n"
        else:
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
            assert (program, main(arguments)) == ("rerank", 0)
            text = capsys.readouterr().out
    assert text.strip() or any(path.stat().st_size for path in tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_python(page, capsys):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if "import spacy" not in code or find_spec("spacy"):
            exec(code, names)
    assert "(TOP" in capsys.readouterr().out
