"""Forked workers. Each test has a process of its own, since one that runs threads does not fork."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from toy_english import toy_treebank

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
LINES = [" ".join(tree.words) + "\n" for tree in toy_treebank(300, seed=3)]


@pytest.fixture
def running(model_path, parser):
    """`rerank parse -j 2` once its workers have started, and their process ids."""
    command = [sys.executable, "-m", "rerank", "parse", "-m", model_path, "--input", "tokens", "-j", "2"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        for line in LINES[:100]:
            process.stdin.write(line)
            assert process.stdout.readline() == f"{parser.parse(line.split())}\n"
        tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
        workers = [int(pid) for children in tasks for pid in children.read_text().split()]
        if not Path(f"/proc/{process.pid}/task/{process.pid}/children").exists():
            process.kill()
            pytest.skip("this kernel does not list a process's children")
        assert len(workers) == 2
        yield process, workers
        process.kill()


def test_workers_give_the_same_parses_in_order(running, parser):
    process, _ = running
    output, messages = process.communicate("".join(LINES))
    assert output.splitlines() == [str(parser.parse(line.split())) for line in LINES]
    assert process.returncode == 0 and "Traceback" not in messages


def test_a_killed_worker_is_one_line(running):
    process, workers = running
    os.kill(workers[0], signal.SIGKILL)
    _, messages = process.communicate("".join(LINES * 3))
    assert process.returncode == 1
    assert messages.splitlines()[-1] == "rerank: a worker process was killed, perhaps for lack of memory"
    assert "Traceback" not in messages


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(running, sent):
    process, _ = running
    process.send_signal(sent)
    time.sleep(0.2)
    _, messages = process.communicate(timeout=60)  # the pipes close only when the workers have gone too
    assert process.returncode != 0 and "Traceback" not in messages


def test_a_worker_killed_halfway_through_sending_a_result_is_an_error_and_no_hang():
    script = """
import os, signal
from multiprocessing.connection import Connection
from rerank.parallel.forking import forked_pool

def die_while_sending():
    def send_half(self, data):
        os.write(self.fileno(), data[: len(data) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    Connection._send = send_half
    return b"x" * 1000

with forked_pool(2, None) as (pool, _):
    print(pool.submit(divmod, 1, 0).exception(), pool.submit(die_while_sending).exception(), sep="; ")
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert "by zero; a worker process was killed" in output
