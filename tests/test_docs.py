"""The examples in the manual run as they are printed, on the shipped models or a toy treebank."""

import io
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

import rerank
from rerank.cli.main import main
from rerank.presets import PRESETS
from rerank.trees.brackets import write_tree

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "docs" / name for name in ("commands.md", "api.md", "migrating.md", "documents.md", "phrases.md")
]
COMMANDS = [line for page in PAGES for line in re.findall(r"^\$ (.*)", page.read_text("utf-8"), re.MULTILINE)]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def output_of(pipeline, monkeypatch, capsys):
    text = ""
    for program, *arguments in map(shlex.split, pipeline.split(" | ")):
        if program == "mkdir":
            Path(*arguments).mkdir()
        elif program == "echo" and arguments[-2:-1] == [">"]:
            Path(arguments[-1]).write_text(" ".join(arguments[:-2]) + "\n", "utf-8")
        elif program == "echo":
            text = " ".join(arguments) + "\n"
        else:
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
            assert (program, main(arguments)) == ("rerank", 0)
            text = capsys.readouterr().out
    return text


@pytest.mark.parametrize("pipeline", COMMANDS)
def test_command(pipeline, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = output_of(pipeline, monkeypatch, capsys)
    assert text.strip() or any(path.stat().st_size for path in tmp_path.iterdir())


def test_tutorial(tmp_path, monkeypatch, capsys):
    """Its steps run in order in one folder, and print what the page shows."""
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / "tutorial.md"
    text = page.read_text("utf-8")
    for pipeline, shown in re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", text, re.MULTILINE):
        assert output_of(pipeline, monkeypatch, capsys) == shown
    (code,) = python_blocks(page)
    exec(code, {})
    assert [capsys.readouterr().out] == re.findall(r"```text\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", [*PAGES[1:], ROOT / "README.md"], ids=lambda page: page.name)
def test_python(page, capsys):
    names = {}
    for code in python_blocks(page):
        if "import spacy" not in code or find_spec("spacy"):
            exec(code, names)
    assert ("The ferry" if page.name == "documents.md" else "(TOP") in capsys.readouterr().out


PATTERNS = re.findall(r"^\| (.*) \| `(.*)` \| (.*) \| (.*) \|$", PAGES[-1].read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize(("kind", "pattern", "text", "found"), PATTERNS, ids=[row[0] for row in PATTERNS])
def test_pattern(kind, pattern, text, found):
    hits = rerank.load().parse(text).search(pattern.replace("\\|", "|"), functions="--functions" in kind)
    assert [hit.text for hit in hits] == [found]


@pytest.fixture
def toy_folder(trees, tmp_path, monkeypatch):
    """The files that the examples name, and a default preset that trains at once."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(PRESETS, "classic", PRESETS["pcfg"])
    Path("treebank").mkdir()
    for name, part in {"treebank/a.mrg": trees[:40], "dev.mrg": trees[40:50]}.items():
        Path(name).write_text("".join(write_tree(tree) + "\n" for tree in part), "utf-8")


@pytest.mark.parametrize("name", ["training.md", "features.md"])
def test_training_examples(name, trees, toy_folder):
    names = {"rerank": rerank, "trees": trees[:40], "dev_trees": trees[40:50]}
    for code in python_blocks(ROOT / "docs" / name):
        exec(code, names)
    assert Path("my.model").exists() and names["parser"].parse("I ate pizza.").status == "ok"


def test_evaluation_examples(parser, trees):
    sentences = [list(tree.words) for tree in trees[:30]]
    names = {"rerank": rerank, "parser": parser, "sentences": sentences, "gold_trees": trees[:30]}
    names["test_trees"] = [parser.parse(tokens).tree for tokens in sentences]
    for code in python_blocks(ROOT / "docs" / "evaluation.md"):
        exec(code, names)
    assert 0 < names["scores"].f1 <= names["curve"][50].f1


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("grammars/*.md"))],
    ids=lambda page: page.name,
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
