"""What a new process imports, and where it keeps its kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rerank
from rerank.cli.main import COMMANDS

RUN_AND_LIST_MODULES = """
import sys
from rerank.cli.main import main
try:
    sys.exit(main())
finally:
    print(*sys.modules, file=sys.stderr)
"""
# All kernels come from one decorator, so a small one stands for the rest.
RUN_A_KERNEL = """
import numpy as np
from rerank.base.hash_table import numbered
from rerank.cli.messages import compilation_note
with compilation_note():
    print(numbered(np.array([7, 7])))
"""
ZEROS = "[0 0]\n"
NOT_FOR_PARSING = {
    "nltk",
    "torch",
    "onnx",
    "matplotlib",
    "markdown_it",
    "tqdm",
    "dask",
    "distributed",
    "spacy",
}
PIZZA = "I ate pizza with cheese."
NOTE = "compiling for this machine"


def start(folder, script, *arguments, **variables):
    """In a folder of its own, so that a checkout cannot shadow the installed package."""
    environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
    command = [sys.executable, "-c", script, *arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes)


def finish(process, text=""):
    output, messages = process.communicate(text)
    assert process.returncode == 0, messages
    return output, messages


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_imports_nothing_heavy(command, tmp_path):
    output, modules = finish(start(tmp_path, RUN_AND_LIST_MODULES, *command, "--help"))
    assert output.startswith("usage: rerank")
    assert not {"numpy", "numba", "scipy", *NOT_FOR_PARSING} & set(modules.split())


@pytest.mark.parametrize("options", [[], ["--format", "json", "--fuse"]], ids=str)
def test_parsing_imports_only_what_it_needs(options, tmp_path):
    # Numba imports part of SciPy if it can, so SciPy is taken away to show that nothing of ours does.
    script = "import sys; sys.modules['scipy'] = None" + RUN_AND_LIST_MODULES
    output, modules = finish(start(tmp_path, script, "parse", *options), PIZZA)
    assert "(TOP" in output
    assert not NOT_FOR_PARSING & set(modules.split())


def test_several_processes_fill_one_cache(tmp_path):
    def user():
        return start(tmp_path, RUN_A_KERNEL, NUMBA_CACHE_DIR=str(tmp_path / "kernels"))

    outputs, messages = zip(*map(finish, [user(), user(), user()]), strict=True)
    assert outputs == (ZEROS,) * 3
    assert max(message.count(NOTE) for message in messages) == 1
    assert finish(user()) == (ZEROS, "")


@pytest.mark.parametrize("has_home", [True, False])
def test_read_only_install(has_home, tmp_path):
    """Permissions do not stop root, so files stand where the cache folders would be made."""
    copy, home = tmp_path / "rerank", tmp_path / "home"
    shutil.copytree(
        Path(rerank.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__", "*.model")
    )
    for package in copy.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    if has_home:
        home.mkdir()
    else:
        home.touch()
    process = start(tmp_path, RUN_A_KERNEL, HOME=str(home), XDG_CACHE_HOME=None, NUMBA_CACHE_DIR=None)
    output, messages = finish(process)
    assert output == ZEROS and NOTE in messages
    assert any(tmp_path.rglob("*.nbi")) == has_home


def test_a_second_run_compiles_nothing(tmp_path):
    runs = [finish(start(tmp_path, RUN_AND_LIST_MODULES, "parse"), PIZZA) for _ in range(2)]
    assert runs[0][0] == runs[1][0] and NOTE not in runs[1][1]
