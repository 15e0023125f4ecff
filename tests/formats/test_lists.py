import json
import math
import random

import pytest
from random_trees import damaged, is_refused

from rerank.base.errors import InputError
from rerank.formats import list_layouts
from rerank.formats.lists import read_lists
from rerank.trees.brackets import write_tree

S, NP = "(S (NNS Mice) (VBD ran))", "(NP (NNS Mice) (VBD ran))"
BOTH = [f"(TOP {S})", f"(TOP {NP})"]


def record(**changes):
    parses = [{"tree": tree, "score": 5, "logprob": -rank} for rank, tree in enumerate(BOTH, 1)]
    fields = {"tokens": ["Mice", "ran"], "offsets": [[2, 6], [8, 11]], "status": "ok", "parses": parses}
    return json.dumps(fields | changes) + "\n"


BLLIP = f"2\ta1\n-1\n(S1 {S})\n-2\n(S1 {NP})\n\n"
RERANKED = f"2 a1\n-0.5 -1\n(S1 {S})\n-7.25 -2\n(S1 {NP})\n"
BERKELEY = f"-1.0\t( {S} )\n-2.0\t( {NP} )\n-Infinity\t(())\n\n"
EMPTY = record(tokens=[], offsets=[], status="empty", parses=[])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "lists").write_text(text, **{"encoding": "utf-8", **options})
        return list(read_lists(tmp_path / "lists"))

    return read


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
@pytest.mark.parametrize(
    "text, unit, name",
    [
        (BLLIP, math.log(2), "a1"),
        (RERANKED, math.log(2), "a1"),
        (BERKELEY, 1, None),
        (record(id="x"), 1, "x"),
    ],
    ids=["bllip", "reranked", "berkeley", "json"],
)
def test_every_layout_gives_the_same_list_in_natural_logs(read, text, unit, name, options):
    records = read("\n" + text + text.rstrip(), **options)
    assert len(records) == 2
    for found in records:
        assert [write_tree(tree) for tree in found.nbest] == BOTH
        assert list(found.nbest.scores) == ["foreign"]
        assert found.nbest.scores["foreign"] == pytest.approx([-unit, -2 * unit])
        assert (found.sentence.tokens, found.sentence.id, found.status) == (["Mice", "ran"], name, "ok")


def test_json_keeps_the_users_tokens_and_offsets(read):
    (found,) = read(record(tokens=["(", "a b"], parses=[{"tree": "(TOP (X -LRB-) (X a_b))"}]))
    assert (found.sentence.tokens, found.sentence.offsets) == (["(", "a b"], [(2, 6), (8, 11)])
    assert found.nbest.scores == {}


def test_failures_keep_their_place(read):
    for text in (record() + EMPTY + record(), BERKELEY + "-Infinity\t(())\n\n" + BERKELEY):
        assert [(bool(found.nbest), found.status) for found in read(text)][1:] == [
            (False, "empty"),
            (True, "ok"),
        ]
    assert [found.status for found in read(f"1\t1\n-679.52\n(S1 {S})\n\n1\t2\n-9\n(S1 {S})")] == [
        "fallback",
        "ok",
    ]
    assert [(found.status, found.sentence.id) for found in read(BLLIP + "0\t2:empty\n\n")][1] == (
        "empty",
        "2",
    )
    assert read("") == []


def test_bllips_one_best_output_has_ids_but_no_scores(read):
    records = read(f"<a1> (S1 {S})\n\n(S1 {NP})\n\n")
    assert [(found.sentence.id, found.nbest.scores) for found in records] == [("a1", {}), (None, {})]


def test_an_underflowed_score_becomes_the_lowest(read):
    (found,) = read(BLLIP.replace("-2", "-inf"))
    assert found.nbest.scores["foreign"] == pytest.approx([-math.log(2)] * 2)


@pytest.mark.parametrize(
    "text, message",
    [
        (BLLIP + "0\t2\n\n", "7: sentence 2: the list has no candidates"),
        (
            BLLIP + BLLIP.replace("(NP (NNS Mice", "(NP (NNS Rats"),
            "11: sentence 2: candidate 2: not over the",
        ),
        (BLLIP + f"2\t2\n-1\n{S}\n", "7: sentence 2: the file ends after 1 of"),
        (BLLIP.replace("2\t", "3\t") + BLLIP, "6: sentence 1: expected a score"),
        (BLLIP.replace("2\t", "1\t"), "4: sentence 2: expected the count"),
        (BLLIP.replace("-2", "nan"), "4: sentence 1: expected a score"),
        (BERKELEY + f"-1\t{S[:-1]}\n-2\t{S})\n", "5: sentence 2: candidate 1: .* never closed"),
        (record() + record(parses=[]), "2: sentence 2: the list has no candidates"),
        (record(tokens=["Mice", "run"]), "1: sentence 1: the trees are not over"),
        (record(offsets=[[0, 1]]), '1: sentence 1: "offsets"'),
        (record()[:50], "1: sentence 1: expected one whole JSON object"),
        pytest.param('{"a":' + "[" * 100_000, "1: sentence 1: expected one whole JSON", id="deep"),
        ("Mice ran.\n", "1: sentence 1: expected an n-best list"),
    ],
)
def test_a_fault_names_the_line_and_the_sentence(read, text, message):
    with pytest.raises(InputError, match=f"lists:{message}"):
        read(text)


def test_the_size_of_a_list_is_limited(read, monkeypatch):
    monkeypatch.setattr(list_layouts, "MAX_CANDIDATES", 1)
    with pytest.raises(InputError, match="a list may hold 1 trees"):
        read(BERKELEY)


@pytest.mark.parametrize("text", [BLLIP + RERANKED, BERKELEY * 2, record() + EMPTY], ids=range(3))
def test_damaged_lists_are_refused_or_read(tmp_path, text):
    rng, file = random.Random(0), tmp_path / "lists"
    refused = 0
    for _ in range(700):
        file.write_bytes(damaged(rng, text.encode()))
        refused += is_refused(lambda path: list(read_lists(path)), file)
    assert 200 < refused < 700
