"""Parsing and training on real Dask processes, all on 127.0.0.1."""

import json
import os
import platform
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from toy_english import toy_treebank

import rerank
from rerank.cli.main import main
from rerank.parallel import cluster
from rerank.trees.brackets import write_tree

SENTENCES = [list(tree.words) for tree in toy_treebank(2000, seed=1)]  # more than can be under way at once
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Workers run without a nanny, which would restart them, but with what it sets.
NANNY_ENVIRONMENT = {"MALLOC_TRIM_THRESHOLD_": "65536"}


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, {}
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")

    def _start(self, *arguments):
        with open(self.folder / "log", "a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                cwd=self.folder,
                env=os.environ | NANNY_ENVIRONMENT | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)},
                stdout=log,
                stderr=log,
            )

    @property
    def address(self):
        for _ in range(1200):
            try:
                return json.loads((self.folder / "scheduler.json").read_text())["address"]
            except (OSError, ValueError):
                time.sleep(0.05)
        pytest.fail((self.folder / "log").read_text())

    def add_worker(self):
        worker = self._start("worker", self.address, "--no-nanny", "--nthreads", "1")
        self.workers[worker.pid] = worker

    def close(self):
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def distributed():
    return pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def running(distributed, tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("dask"))) as running:
        yield running


@pytest.fixture
def client(distributed, running):
    """A user's own client of two workers."""
    while len(running.workers) < 2:
        running.add_worker()
    with distributed.Client(running.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


def summary(results):
    return [(str(result), result.scores.tolist()) for result in results]


@pytest.fixture(scope="module")
def expected(parser):
    return summary(parser.parse_many(SENTENCES, jobs=1))


def refusal(model_path, address, capsys):
    assert main(["parse", os.devnull, "-m", str(model_path), "--scheduler", address]) == 1
    output, message = capsys.readouterr()
    assert (output, message.count("\n")) == ("", 1)
    return message


def test_other_executors_pass_through(parser):
    with ThreadPoolExecutor(1) as pool:
        assert cluster.shared(pool, parser) is parser
        assert cluster.capacity(pool, 3) == 3


def test_without_dask(model_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "`cluster` extra" in refusal(model_path, "127.0.0.1:1", capsys)


@pytest.mark.parametrize(
    ("layout", "cause"),
    [("tcp://127.0.0.1:{}", "no Dask scheduler answers"), ("tpc://127.0.0.1:{}", "not a Dask address")],
)
def test_unreachable_scheduler(distributed, layout, cause, model_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "SCHEDULER_WAIT", 0.2)
    with socket.socket() as closed:  # bound so that nothing else takes the port, but not listening
        closed.bind(("127.0.0.1", 0))
        address = layout.format(closed.getsockname()[1])
        assert f"{address}: {cause}" in refusal(model_path, address, capsys)


def test_scheduler_without_workers(distributed, model_path, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "WORKER_WAIT", 0.2)
    with closing(Cluster(tmp_path)) as empty:
        assert f"run `dask worker {empty.address}`" in refusal(model_path, empty.address, capsys)


def test_workers_with_another_version(client, running, model_path, monkeypatch, capsys):
    ours = os.getpid()
    monkeypatch.setattr(cluster, "version", lambda _: "2" if os.getpid() == ours else "1")
    assert "has rerank 1, and needs rerank 2" in refusal(model_path, running.address, capsys)


def test_parse_command(client, running, model_path, tmp_path, capsys):
    text = tmp_path / "text"
    text.write_text("".join(" ".join(words) + "\n" for words in [*SENTENCES[:100], [], *SENTENCES[:100]]))
    command = ["parse", str(text), "-m", str(model_path), "--input", "tokens", "--format", "json", "-n", "3"]
    assert main(command) == 0
    local = capsys.readouterr().out
    assert main([*command, "--scheduler", running.address]) == 0
    assert capsys.readouterr() == (local, "")


def test_own_executor_and_one_copy_for_each_worker(client, parser, expected):
    executor, parser = client.get_executor(), replace(parser)
    assert cluster.capacity(executor, 7) == 4
    client.amm.stop()  # it would take the model from a worker that a busy machine leaves idle
    results = list(parser.parse_many(SENTENCES, executor=executor))
    assert summary(results) == expected
    assert next(result for result in results if result.explain).explain()

    key = cluster.shared(executor, parser).key
    assert summary(parser.parse_many(SENTENCES[:40], executor=executor)) == expected[:40]
    assert cluster.shared(executor, parser).key == key
    stories = client.run(lambda dask_worker: [event[1] for event in dask_worker.state.story(key)])
    assert max(story.count("put-in-memory") for story in stories.values()) == 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="concerns glibc's allocator")
def test_workers_reuse_freed_memory(client, parser):
    def page_faults():
        import resource

        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        for _ in range(100):
            bytearray(8 << 20)
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    cluster.shared(client.get_executor(), parser)
    assert max(client.run(page_faults).values()) < 10_000  # 200,000 if each buffer is mapped afresh


def test_train_command(distributed, client, running, trees, tmp_path):
    treebank = tmp_path / "trees.mrg"
    treebank.write_text("\n".join(map(write_tree, trees)))
    command = ["train", str(treebank), "--preset", "pcfg", "-j", "1", "-o"]
    assert main([*command, str(tmp_path / "local")]) == 0
    with distributed.get_task_stream(client) as stream:
        assert main([*command, str(tmp_path / "dask"), "--scheduler", running.address]) == 0
    assert any(task["key"].startswith("train_member") for task in stream.data)
    assert (tmp_path / "dask").read_bytes() == (tmp_path / "local").read_bytes()


@pytest.mark.parametrize("victims", [1, 2], ids=["one worker", "every worker"])
def test_workers_killed_mid_run(victims, client, running, parser, expected):
    with cluster.connect(running.address) as executor:
        results = parser.parse_many(SENTENCES, executor=executor)
        first = [next(results) for _ in range(100)]
        holders = client.who_has()[cluster.shared(executor, parser).key]
        pids = client.run(os.getpid)
        for worker in sorted(pids, key=lambda worker: worker not in holders)[:victims]:
            process = running.workers.pop(pids[worker])
            process.kill()
            process.wait()
        if not running.workers:
            running.add_worker()
        assert summary([*first, *results]) == expected


def test_scheduler_killed_mid_run(distributed, parser, tmp_path):
    with closing(Cluster(tmp_path)) as doomed:
        doomed.add_worker()
        lost = pytest.raises(rerank.InputError, match="the scheduler has stopped")
        with lost, cluster.connect(doomed.address) as executor:
            for number, _ in enumerate(parser.parse_many(SENTENCES, executor=executor)):
                if number == 20:
                    doomed.scheduler.kill()
