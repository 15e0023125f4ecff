"""Imports run one way, and the wheel holds every package."""

import ast
from configparser import ConfigParser
from importlib.util import resolve_name
from pathlib import Path

import pytest

import rerank

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "rerank"
TOP_LEVEL = "top level"
# Besides itself and `base`.
STEPS = {
    "base": set(),
    "parallel": set(),
    "trees": set(),
    "learn": set(),
    "text": set(),
    "treebanks": {"trees", "text"},
    "scoring": {"trees", "treebanks"},
    "grammar": {"trees"},
    "search": {"trees", "grammar"},
    "features": {"trees"},
    "neural": {"trees"},
    "ranking": {"trees", "grammar", "search", "features", "neural"},
    "annotation": {"trees", "features", "learn"},
    "formats": {"trees", "treebanks", "text"},
    "output": {"trees", "text"},
}
MAY_IMPORT = STEPS | {
    TOP_LEVEL: set(STEPS),
    "training": {TOP_LEVEL, *STEPS} - {"output"},
    "cli": {
        TOP_LEVEL,
        "training",
        "parallel",
        "text",
        "treebanks",
        "trees",
        "ranking",
        "formats",
        "output",
        "scoring",
    },
    "integrations": {TOP_LEVEL, "text", "trees", "ranking", "formats"},
}
PACKAGES = {path.parent.name for path in SOURCE.glob("*/*.py")}


def imports(path):
    """(line, full name) for all that the file imports, inside functions too, but not for types alone."""
    package = ".".join(path.parent.relative_to(ROOT).parts)
    module = ast.parse(path.read_text("utf-8"))
    module.body = [node for node in module.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((node.lineno, f"{source}.{alias.name}") for alias in node.names)


def layer_of(name):
    package = f"{name}.".split(".")[1]
    return package if package in PACKAGES else TOP_LEVEL


def test_the_table_has_every_package():
    assert set(MAY_IMPORT) == PACKAGES | {TOP_LEVEL}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_follow_the_table(layer):
    paths = SOURCE.glob("*.py") if layer == TOP_LEVEL else (SOURCE / layer).rglob("*.py")
    forbidden = [
        f"{path.relative_to(ROOT)}:{line}: {name}"
        for path in paths
        if path.name != "__main__.py"  # a face, though Python wants it at the top level
        for line, name in imports(path)
        if name.split(".")[0] == "rerank" and layer_of(name) not in {layer, "base", *MAY_IMPORT[layer]}
    ]
    assert forbidden == []


def test_setup_lists_every_package():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg", "utf-8")
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCE.rglob("*.py")}
    assert set(setup["options"]["packages"].split()) == found | {"rerank.grammars"}


def test_no_module_hides_a_public_name():
    assert not set(rerank.__all__) & {path.stem for path in SOURCE.iterdir()}


def test_the_top_level_holds_only_what_users_hold():
    names = {path.stem for path in SOURCE.glob("*.py")}
    assert names == {"__init__", "__main__", "parser", "phrase", "presets", "result", "unlabelled"}


def test_only_the_training_of_networks_imports_torch():
    users = {
        path.parent for path in SOURCE.rglob("*.py") for _, name in imports(path) if name.startswith("torch")
    }
    assert users == {SOURCE / "neural/training"}


def test_the_tests_mirror_the_packages():
    assert {path.parent.name for path in ROOT.glob("tests/*/test_*.py")} == PACKAGES | {"grammars"}
