"""Models that hold only adapters, and get their encoder's weights from a folder or a hub."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from tiny_encoder import save_tiny_encoder
from toy_english import toy_treebank
from toy_parsers import quick_training

import rerank
from rerank.cli.main import main
from rerank.formats.model_file import read_model, write_model

TEXT = "I ate the pizza with cheese."


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The parser as training left it, its file, and the encoder's folder, which has since moved."""
    folder = tmp_path_factory.mktemp("small")
    encoder, path = save_tiny_encoder(folder / "tiny", "roberta"), folder / "toy.model"
    with quick_training(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("rerank.neural.training.piece_module.TOP_SIZE", 32)
        options = {"encoder": encoder, "adapters_only": True, "epochs": 2, "jobs": 1, "output": path}
        parser = rerank.train(toy_treebank(60), preset="transformer", **options)
    return parser, path, encoder.rename(folder / "moved")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RERANK_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("RERANK_ENCODER", raising=False)
    return tmp_path / "cache"


def test_it_is_built_once_and_then_needs_no_encoder(trained, cache, monkeypatch, tmp_path):
    parser, path, encoder = trained
    assert "pretrained" not in read_model(path)["proposer"]["network"]["encoder"]
    with pytest.raises(rerank.InputError, match="no such file: set RERANK_ENCODER to a folder"):
        rerank.load(path)
    for folder in (encoder, tmp_path / "nowhere"):
        monkeypatch.setenv("RERANK_ENCODER", str(folder))
        assert np.array_equal(rerank.load(path).parse(TEXT).scores, parser.parse(TEXT).scores)
    rerank.load(path).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_a_damaged_cache_is_built_again_and_an_unwritable_one_named(trained, cache, monkeypatch):
    parser, path, encoder = trained
    monkeypatch.setenv("RERANK_ENCODER", str(encoder))
    rerank.load(path)
    (built,) = cache.glob("*.encoder")
    whole = built.read_bytes()
    built.write_bytes(whole[:-9] + b"damaged!!")
    assert str(rerank.load(path).parse(TEXT)) == str(parser.parse(TEXT)) and built.read_bytes() == whole
    monkeypatch.setenv("RERANK_CACHE", str(built / "inside a file"))
    with pytest.warns(UserWarning, match="set RERANK_CACHE"):
        assert rerank.load(path).parse(TEXT).status == "ok"


@pytest.mark.parametrize("fault", ["cut short", "not the weights"])
def test_other_weights_get_one_line(trained, cache, tmp_path, monkeypatch, capsys, fault):
    _, path, encoder = trained
    weights = shutil.copytree(encoder, tmp_path / "copy") / "model.safetensors"
    data = weights.read_bytes()
    middle = len(data) // 2
    weights.write_bytes(data[:middle] + (b"" if fault == "cut short" else b"1234" + data[middle + 4 :]))
    monkeypatch.setenv("RERANK_ENCODER", str(weights.parent))
    assert main(["parse", "-m", str(path), os.devnull]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert fault in message and "set RERANK_ENCODER" in message and not list(cache.glob("*.encoder"))


def test_the_card_is_shown_without_the_encoder(trained, capsys):
    assert main(["info", "-m", str(trained[1])]) == 0
    assert "encoder: tiny" in capsys.readouterr().out


@pytest.fixture
def hub(trained, tmp_path):
    """A local server in the hub's place, and what starts `rerank parse` on a model that names it."""
    data, downloads = (trained[2] / "model.safetensors").read_bytes(), []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path == "/toy/tiny/resolve/main/model.safetensors" else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            if self.path.endswith(".safetensors"):
                downloads.append(self.path)
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    state = read_model(trained[1])
    state["proposer"]["network"]["encoder"]["public_weights"]["name"] = "toy/tiny"
    write_model(tmp_path / "model", state)
    (tmp_path / "text").write_text(TEXT)
    script = "import sys; sys.modules['torch'] = None; from rerank.__main__ import run; run()"

    def start(**more):
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub"), "NO_PROXY": "127.0.0.1"}
        settings["HF_HUB_ETAG_TIMEOUT"] = "60"  # the user's own may be more than the HTTP client can take
        command = [sys.executable, "-c", script, "parse", "-m", tmp_path / "model", tmp_path / "text"]
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=os.environ | settings | more, text=True, **pipes)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield start, downloads
        server.shutdown()
        thread.join()


def test_two_first_runs_at_once_download_once_and_need_no_torch(trained, hub):
    start, downloads = hub
    outputs = [process.communicate()[0] for process in [start(), start()]]
    assert outputs == [f"{trained[0].parse(TEXT)}\n"] * 2 and len(downloads) == 1


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [({"HF_HUB_OFFLINE": "1"}, "connection"), ({"HF_HUB_CACHE": f"{__file__}/a"}, "HF_HOME")],
)
def test_a_failed_download_is_one_line_that_says_what_to_do(hub, setting, remedy):
    process = hub[0](**setting)
    (message,) = process.communicate()[1].splitlines()
    assert process.returncode == 1 and "could not be downloaded" in message and remedy in message
