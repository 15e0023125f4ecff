import pickle
from collections import Counter
from zlib import crc32

import numpy as np
import pytest

from rerank.ranking import backoff
from rerank.ranking.backoff import DISCOUNT, DIVERSITY, Chain, Entries, Table
from rerank.ranking.head_events import HEAD, SISTER, STOP, Field, head_events
from rerank.ranking.lexicalised import COLUMNS, HeadModel
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest


def attachments(noun):
    """The phrase with `noun` on the verb, then on the object."""
    phrase = f"(PP (IN with) (NP (NN {noun})))"
    objects = (f"(NP (NN pizza)) {phrase}", f"(NP (NP (NN pizza)) {phrase})")
    return [read_tree(f"(TOP (S (NP (PRP I)) (VP (VBD ate) {text})))") for text in objects]


def score(model, nbest):
    return sum(model.columns(nbest).values())


@pytest.fixture(scope="module")
def model():
    return HeadModel.train([attachments("chopsticks")[0], attachments("cheese")[1]] * 10)


def kneser_ney(seen, event, floor):
    """P(event[0] | event[1:]), dropping the context's last field first."""
    levels = [Counter(seen)]
    for _ in event[2:]:
        levels.append(Counter(key[:-1] for key in levels[-1]))
    probability = floor
    for length, counts in enumerate(reversed(levels), 2):
        context = event[1:length]
        here = {key[0]: count for key, count in counts.items() if key[1:] == context}
        if sum(key[1:length] == context for key in seen) > 1:
            held_back = (DISCOUNT + DIVERSITY) * len(here)
            mass = max(here.get(event[0], 0) - DISCOUNT, 0) + held_back * probability
            probability = mass / (sum(here.values()) + DIVERSITY * len(here))
    return probability


def test_estimates_equal_kneser_ney_and_sum_to_one(monkeypatch):
    seen = np.random.default_rng(0).geometric(0.5, (300, 4)).clip(max=6).astype(np.uint32) - 1
    chain = Chain([0], [[1], [2], [3]], 1 / 6)
    entries = list(chain.estimate(seen, np.arange(300), np.ones(300, np.int64)))
    queries = np.array(list(np.ndindex(6, 7, 3, 3)), np.uint32)
    expected = [kneser_ney(list(map(tuple, seen.tolist())), tuple(q), 1 / 6) for q in queries.tolist()]
    logs = Table.of(entries).log_probabilities(chain, queries, np.arange(len(queries)))
    assert logs == pytest.approx(np.log(expected), abs=3 / 12)  # each level rounds by up to 1 / 12
    assert np.abs(logs - np.log(expected)).mean() < 0.07

    monkeypatch.setattr(backoff, "MAX_ENTRIES", 100)
    small = Table.of(entries)
    assert 50 < small.planes.shape[1] <= 100
    totals = (
        np.exp(small.log_probabilities(chain, queries, np.arange(len(queries)))).reshape(6, -1).sum(axis=0)
    )
    assert totals == pytest.approx(1, abs=0.15)


def test_a_large_table_finds_what_it_holds_and_little_else():
    events, chain = np.arange(400_000, dtype=np.uint32)[:, None], Chain([0], [[0]], 1.0)
    held, others = np.arange(200_000), np.arange(200_000, 400_000)
    values = np.exp(-(1 + held % 30) / 6)
    table = Table.of([Entries(chain.hashes(events, held)[0, 0], values, np.ones(len(held)))])
    assert (~np.isclose(table.log_probabilities(chain, events, held), np.log(values))).sum() < 20
    assert np.count_nonzero(table.log_probabilities(chain, events, others)) < 20


def test_events_of_a_small_tree():
    tree = read_tree("(TOP (S (NP (NNS Dogs) (CC and) (NNS cats)) (VP (VBP play))))")
    distinct, steps, _ = head_events(NBest.of([tree]))
    text = {crc32(name.encode()): name for name in [*tree.names, "dogs", "and", "cats", "play"]} | {0: "-"}
    fields = [
        "phrase",
        "word",
        "governor_word",
        "previous",
        "previous_word",
        "edge_word",
        "label",
        "new_word",
    ]
    rows = [
        (event[Field.kind], " ".join(text[event[getattr(Field, name)]] for name in fields))
        for event in distinct[steps].tolist()
    ]
    assert rows[0] == (SISTER, "- - - - - - TOP play")
    assert [row for row in rows if row[1].startswith(("S ", "NP "))] == [
        (HEAD, "S play - - - - - -"),
        (SISTER, "S play - - play play NP cats"),
        (STOP, "S play - NP cats dogs - -"),
        (STOP, "S play - - play play - -"),
        (HEAD, "NP cats play - - - - -"),
        (SISTER, "NP cats play - cats cats CC and"),
        (SISTER, "NP cats play CC cats and NNS dogs"),
        (STOP, "NP cats play NNS dogs dogs - -"),
        (STOP, "NP cats play - cats cats - -"),
    ]


def test_words_decide_an_attachment(model):
    assert score(model, NBest.of(attachments("chopsticks"))).argmax() == 0
    assert score(model, NBest.of(attachments("cheese"))).argmax() == 1


def test_a_score_does_not_depend_on_the_rest_of_the_list(model):
    retagged = read_tree("(TOP (X (NN I) (NN ate) (VB pizza) (RP with) (JJ cheese)))")
    trees = [*attachments("cheese"), retagged, attachments("cheese")[0]]
    nbest = NBest.of(trees)
    assert score(model, nbest) == pytest.approx([score(model, NBest.of([tree]))[0] for tree in trees])
    assert list(model.columns(nbest)) == COLUMNS


@pytest.mark.parametrize("text", ["(TOP (UH 猫))", "(TOP (A (B (C (D x)))) (. .))"])
def test_odd_trees_train_and_score(model, text):
    tree = read_tree(text)
    for scorer in (model, HeadModel.train([tree])):
        assert -np.inf < score(scorer, NBest.of([tree]))[0] < 0


def test_saved_models_score_the_same(model):
    nbest = NBest.of(attachments("cheese"))
    for copy in (HeadModel.from_state(model.state()), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(score(copy, nbest), score(model, nbest))


def test_hashes_are_those_of_saved_models(model):
    assert crc32(model.state()["planes"][:3].tobytes()) == 543345911


@pytest.mark.parametrize(
    "planes", [None, np.zeros(4, np.uint8), np.zeros((4, 2), np.int32), np.full((4, 9), 255, np.uint8)]
)
def test_a_damaged_state_is_refused(planes):
    with pytest.raises(ValueError, match="table of probabilities"):
        HeadModel.from_state({"planes": planes})
