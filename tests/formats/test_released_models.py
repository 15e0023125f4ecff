"""Models that a release saved open whole and parse as they did. `released/make.py` made them."""

import json
from pathlib import Path

import pytest

import rerank

MODELS = sorted((Path(__file__).parents[1] / "released").glob("*/*.model"))
KINDS = {"pcfg", "classic", "neural", "transformer", "tree-model", "reranker-alone"}


def test_every_kind_is_there():
    assert {path.stem for path in MODELS if path.parent.name == "1"} == KINDS


@pytest.mark.parametrize("resaved", [False, True], ids=["as released", "saved again"])
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_parses_as_it_did(path, resaved, tmp_path):
    if path.stem == "transformer":
        pytest.importorskip("tokenizers")
    parser, expected = rerank.load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    if resaved:
        parser.save(tmp_path / "model")
        parser = rerank.load(tmp_path / "model")
    assert parser.card == expected["card"]
    # A network's integers round a little differently on each kind of processor.
    tolerance = 0.05 if path.stem in ("neural", "transformer", "tree-model") else 1e-3
    for record in expected["records"]:
        results = {"reranked": parser.rerank(list(record["reranked"]))}
        if "parsed" in record:
            results["parsed"] = parser.parse(record["text"])
        for way, result in results.items():
            found = {str(parse): [parse.score, parse.probability] for parse in result.parses}
            assert str(result) == next(iter(record[way]))
            for tree, numbers in record[way].items():
                assert found[tree] == pytest.approx(numbers, abs=tolerance)
