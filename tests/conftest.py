import signal
from pathlib import Path

import pytest
from toy_annotations import annotated_model
from toy_english import toy_treebank

import rerank
from rerank.parallel import batches

SHARED = Path(__file__).resolve().parents[2] / "shared"

# A shell's background jobs ignore Ctrl-C, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public treebanks and reference files in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def trees():
    return toy_treebank(160)


@pytest.fixture(scope="session")
def parser(trees):
    return rerank.train(trees, preset="pcfg", jobs=1)


@pytest.fixture(scope="session")
def model_path(parser, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.model"
    parser.save(path)
    return path


@pytest.fixture(scope="session")
def annotated_path(tmp_path_factory):
    return annotated_model(tmp_path_factory.mktemp("annotated"))


@pytest.fixture
def workers_used(monkeypatch):
    """Starts workers after one sentence, and fails the test if none was ever started."""
    started, start = [], batches._workers
    monkeypatch.setattr(batches, "SENTENCES_ALONE", 1)
    monkeypatch.setattr(batches, "SENTENCES_A_BATCH", 2)
    monkeypatch.setattr(batches, "_workers", lambda *given: started.append(1) or start(*given))
    yield
    assert started
