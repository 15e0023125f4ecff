import errno
import gzip
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

import rerank
from rerank.base.errors import InputError
from rerank.base.outputs import atomic_output, check_output
from rerank.cli.main import main
from rerank.trees.brackets import write_tree


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_alone(tmp_path, fault):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(type(fault)), atomic_output(path) as stream:
        stream.write("new")
        raise fault
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["out"])


def test_replacing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_output(link) as stream:
        stream.write("café\n")
    assert path.read_bytes() == "café\n".encode()
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_output(tmp_path / "pipe", "wb") as stream:
        stream.write(b"new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


def test_an_unwritable_path_is_found_without_leaving_a_trace(tmp_path):
    check_output(tmp_path / "out")
    for path in (tmp_path, tmp_path / "missing" / "out"):
        with pytest.raises(InputError, match="cannot write here"):
            check_output(path)
    assert not os.listdir(tmp_path)


def test_the_draft_of_a_private_file_is_private(tmp_path):
    (tmp_path / "out").touch(0o600)
    with atomic_output(tmp_path / "out"):
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 2


@pytest.fixture
def folder(tmp_path, monkeypatch, model_path, trees):
    monkeypatch.chdir(tmp_path)
    os.mkdir("bank")
    for name in ("bank/a.mrg", "gold.png"):
        Path(name).write_text("".join(write_tree(tree) + "\n\n" for tree in trees[:20]))
    Path("a.txt").write_text("I ate pizza.\n")
    Path("notes").write_text("Precious.\n")
    shutil.copy(model_path, "m.model")
    os.symlink("a.txt", "soft")
    os.link("a.txt", "hard")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "parse -m m.model a.txt -o a.txt",
        "parse -m m.model notes soft -o ./bank/../a.txt",
        "parse -m m.model a.txt -o soft",
        "parse -m m.model a.txt -o hard",
        "parse -m m.model a.txt -o m.model",
        "pick -m m.model bank/a.mrg -o bank/a.mrg",
        "pick -m m.model bank/a.mrg -o m.model",
        "oracle gold.png bank/a.mrg --plot gold.png",
        "train bank/a.mrg -o bank/a.mrg",
        "train bank -o bank/a.mrg",
        "train bank -o notes",
        "train bank --nbest gold.png -o gold.png",
        "train bank --unlabelled a.txt --teacher m.model -o m.model",
    ],
)
def test_no_command_writes_over_what_it_reads(folder, capsys, command):
    before = folder()
    assert main(command.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert "cannot write here" in message and folder() == before


def test_train_from_python_replaces_only_a_model(folder):
    with pytest.raises(InputError, match="not a model"):
        rerank.train("bank", preset="pcfg", output="notes")
    rerank.train("bank", preset="pcfg", output="m.model")
    assert rerank.load("m.model").card["training trees"] == 18


def test_a_name_that_ends_in_gz_is_packed(folder):
    for name in ("out.mrg", "out.mrg.gz"):
        assert main(["parse", "-m", "m.model", "a.txt", "-o", name]) == 0
    assert gzip.decompress(Path("out.mrg.gz").read_bytes()) == Path("out.mrg").read_bytes() != b""


def shell(line):
    line = line.replace("rerank", f"{shlex.quote(sys.executable)} -m rerank")
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True, timeout=120)
    return (
        done.returncode,
        done.stdout,
        [line for line in done.stderr.splitlines() if "compiling" not in line],
    )


@pytest.mark.parametrize(
    "line", ["parse -o a.txt < a.txt", "parse a.txt >> a.txt", "train bank -o - >> bank/a.mrg"]
)
def test_a_redirected_file_is_an_input_too(folder, line):
    before, (status, _, (message,)) = folder(), shell(f"rerank {line}")
    assert status == 1 and "is also read" in message and folder() == before


def test_dev_stdout_is_added_to_and_keeps_its_place(folder):
    parse = "rerank parse -m m.model a.txt -o /dev/stdout"
    assert shell(f"echo a > log; {parse} >> log; (echo a; {parse}; echo b) > second")[0] == 0
    log = Path("log").read_text()
    assert log.startswith("a\n(TOP") and Path("second").read_text() == log + "b\n"


def test_a_model_can_go_to_standard_output(folder):
    assert shell("rerank train bank --preset pcfg -o - > piped")[0] == 0
    assert rerank.load("piped").card["preset"] == "pcfg" and not list(Path().glob("-*"))


def test_closed_streams(folder):
    for command in ("parse a.txt", "eval bank bank"):
        assert shell(f"rerank {command} >&-") == (1, "", ["rerank: <stdout>: standard output is closed"])
    assert shell("rerank parse -m m.model a.txt -o out >&-") == (0, "", [])
    assert Path("out").read_text().startswith("(TOP")
    assert shell("rerank parse missing 2>&-") == (1, "", [])


def draft_has_text():
    with suppress(FileNotFoundError):  # the trial of the folder comes and goes
        return any(path.stat().st_size for path in Path().glob(".out.*"))


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_signal_leaves_no_draft(folder, name):
    before, number = folder(), getattr(signal, name)
    command = [sys.executable, "-m", "rerank", "parse", "-m", "m.model", "--input=lines", "-o", "out"]
    heeded = partial(signal.signal, number, signal.SIG_DFL)  # even if the tests run under nohup
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, preexec_fn=heeded) as process:
        process.stdin.write(b"I ate.\n")
        while process.poll() is None and not draft_has_text():
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert folder() == before
