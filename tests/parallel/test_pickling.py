"""A parser that is sent to another process."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import pytest

import rerank

TEXT = "I ate pizza with cheese."


@pytest.fixture
def path(model_path, tmp_path):
    return shutil.copy(model_path, tmp_path / "copy.model")


def test_a_loaded_parser_is_sent_by_name_and_loaded_once(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    parser = rerank.load(path.name, abbreviations=iter(["pizza."]))
    monkeypatch.chdir("..")
    sent = pickle.dumps(parser)
    assert len(sent) < 1000 and pickle.loads(sent) is pickle.loads(sent)
    assert list(map(str, pickle.loads(sent).parse_text("I ate pizza. Kim left."))) == [
        str(parser.parse("I ate pizza. Kim left."))
    ]


def test_its_bytes_are_the_same_in_every_process_and_after_use(path):
    script = f"""
import dataclasses, hashlib, pickle, rerank, sys
loaded = rerank.load({str(path)!r}, abbreviations={{"a.", "b.", "c."}})
for parser in (loaded, dataclasses.replace(loaded)):
    if sys.argv[1] == "1":
        parser.parse({TEXT!r})
    print(hashlib.sha256(pickle.dumps(parser)).hexdigest())
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script, seed], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("change", [os.remove, lambda path: path.write_bytes(b"other")])
def test_a_parser_that_has_lost_its_file_is_sent_whole(path, change):
    parser = rerank.load(path, abbreviations=["pizza."])
    change(path)
    copy = pickle.loads(pickle.dumps(parser))
    assert (
        str(copy.parse(TEXT)) == str(parser.parse(TEXT))
        and len(copy.parse_text("I ate pizza. Kim left.")) == 1
    )


def test_a_changed_copy_is_not_taken_for_its_file(path):
    assert pickle.loads(pickle.dumps(replace(rerank.load(path), card={"name": "new"}))).card == {
        "name": "new"
    }


def test_a_file_that_was_replaced_after_pickling_is_refused(path, parser):
    replace(parser, card={"name": "first"}).save(path)
    sent = pickle.dumps(rerank.load(path))
    replace(parser, card={"name": "second"}).save(path)
    with pytest.raises(rerank.InputError, match="copy.model: this file has changed"):
        pickle.loads(sent)


def test_spawned_workers_parse_as_we_do(path, parser):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for each in (parser, rerank.load(path)):
            (result,) = each.parse_many([TEXT], executor=pool, n=1)
            assert result.constituents() == parser.parse(TEXT).constituents()
