"""The span network: its charts against enumeration, and a tiny network from training to loading."""

import copy
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rerank.base.errors import InputError
from rerank.neural.chart import best_spans, open_spans, span_marginals
from rerank.neural.network import SpanNetwork
from rerank.neural.training.batches import Labels
from rerank.neural.training.feeds import FormFeed
from rerank.neural.training.runs import Run, require_torch, train_network
from rerank.neural.vocabulary import Vocabulary
from rerank.trees.batch import ListBatch
from rerank.trees.brackets import read_tree, write_tree

TEXTS = [
    "(TOP (S (NP (DT The) (JJ old) (NN dog)) (VP (VBD saw) (NP (PRP it))) (. .)))",
    "(TOP (S (NP (PRP It)) (VP (VBD tried) (S (VP (TO to) (VP (VB run))))) (. .)))",
    "(TOP (NP (NP (DT The) (NN dog)) (PP (IN of) (NP (NNP Pax-6)))))",
    "(TOP (NP (NN dog)) (. .))",
    "(TOP (UH Yes))",
]
TREES = [read_tree(text) for text in TEXTS] * 2


def all_trees(i, j):
    if j == i + 1:
        return [[(i, j)]]
    return [
        [(i, j), *left, *right]
        for k in range(i + 1, j)
        for left in all_trees(i, k)
        for right in all_trees(k, j)
    ]


def scores_of(network, words, threshold=0.0):
    return network.score([words], np.array([threshold]))


def random_chart(n):
    return 3 * np.random.default_rng(n).normal(size=(n + 1, n + 1)).astype(np.float32)


@pytest.mark.parametrize("n", range(1, 8))
def test_marginals_match_enumeration(n):
    potential, trees = random_chart(n), all_trees(0, n)
    weights = np.exp([sum(float(potential[span]) for span in tree) for tree in trees])
    expected = np.zeros_like(potential)
    for tree, weight in zip(trees, weights, strict=True):
        expected[tuple(zip(*tree, strict=True))] += weight / weights.sum()
    np.testing.assert_allclose(
        span_marginals(potential[None], np.array([n], np.int32))[0], expected, atol=1e-5
    )


@pytest.mark.parametrize("threshold", [0, 0.3, 0.9])
@pytest.mark.parametrize("n", range(1, 8))
def test_best_spans_match_enumeration(n, threshold):
    potential = random_chart(n)
    marginal = np.random.default_rng(0).random(potential.shape, np.float32)
    spans, _, scores = open_spans(
        potential[None], marginal[None], np.array([0, n], np.int32), np.array([threshold], float)
    )
    possible = [tree for tree in all_trees(0, n) if set(tree) <= set(map(tuple, spans.tolist()))]
    expected = max(possible, key=lambda tree: sum(potential[span] for span in tree), default=[])
    assert list(map(tuple, spans[best_spans(spans, scores[1].copy())].tolist())) == expected


def test_missing_torch_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"^[^\n]*\[train\][^\n]*$"):
        require_torch()


@pytest.fixture(scope="module")
def train():
    """Trains narrow networks, for speed."""
    pytest.importorskip("torch")
    pytest.importorskip("onnx")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rerank.neural.training.modules.LSTM_SIZE", 32)
        patch.setattr("rerank.neural.training.modules.LSTM_LAYERS", 2)
        patch.setattr("rerank.neural.training.modules.DROPOUT", 0.05)
        yield lambda trees=TREES, **options: train_network(trees, Run(**{"seed": 1, **options}))


@pytest.fixture(scope="module")
def network(train):
    return train(TREES * 20, epochs=25)


def test_learns_its_training_trees(network):
    assert [write_tree(network.best_tree(read_tree(text).words)) for text in TEXTS] == TEXTS


def test_kernels_agree_with_torch(train):
    import torch

    from rerank.neural.training.export import export_network
    from rerank.neural.training.modules import LstmModule, SpanModule

    torch.manual_seed(0)
    vocabulary = Vocabulary.of(word for tree in TREES for word in tree.words)
    labels, feed = Labels.of(ListBatch.of_trees(TREES)), FormFeed(vocabulary, [TREES[0].words])
    module = SpanModule.new(LstmModule(vocabulary), len(labels.chains), len(labels.tags)).eval()
    for weights in module.parameters():
        torch.nn.init.normal_(weights, std=0.15)
    scores = scores_of(export_network(module, labels), TREES[0].words)
    spans = torch.tensor([[0, start, end] for start, end in scores.spans.tolist()])
    with torch.no_grad():
        potential, chains, tags, arcs = module(map(torch.from_numpy, feed.batch(np.array([0]))), spans)
    for ours, theirs in [
        (scores.potential, potential[spans.unbind(dim=1)]),
        (scores.chain_logprob, chains.log_softmax(-1)),
        (scores.tag_logprob, tags[:, 0].log_softmax(-1)),
        (scores.arc_vectors[0] @ scores.arc_vectors[1].T, arcs[0]),
    ]:
        np.testing.assert_allclose(ours, theirs, atol=0.25 * theirs.std().item())


@pytest.mark.parametrize("words", [["dog"], ["", "\udcff", "犬" * 999], ["The", "dog", "of", "it"] * 125])
def test_scores_any_words(network, words):
    n, every, likely = len(words), scores_of(network, words), scores_of(network, words, 0.01)
    assert len(every.spans) == n * (n + 1) // 2
    assert every.marginal.sum() == pytest.approx(2 * n - 1, rel=1e-3)
    widths = every.spans[:, 1] - every.spans[:, 0]
    assert np.array_equal(likely.spans, every.spans[(every.marginal >= 0.01) | (widths == 1) | (widths == n)])
    assert np.array_equal(np.lexsort((every.spans[:, 0], widths)), np.arange(len(widths)))
    assert len(network.best_tree(words).tags) == n


def test_copies_and_threads_give_the_same_scores(network):
    networks = [network, pickle.loads(pickle.dumps(network)), SpanNetwork.from_state(network.state())] * 4
    with ThreadPoolExecutor(3) as pool:
        for scores in pool.map(lambda each: scores_of(each, TREES[0].words), networks):
            np.testing.assert_equal(scores, scores_of(network, TREES[0].words))


def test_a_sentence_has_the_same_scores_in_any_batch(network):
    sentences = [tree.words for tree in TREES[:5]] + [["The", "dog", "of", "it"] * 9] * 2
    thresholds = np.geomspace(1e-1, 1e-7, len(sentences))
    together, first_word = network.score(sentences, thresholds), 0
    for number, words in enumerate(sentences):
        alone, own = scores_of(network, words, thresholds[number]), slice(*together.first_span[number:][:2])
        np.testing.assert_equal(together.spans[own] - first_word, alone.spans)
        np.testing.assert_equal([table[own] for table in together[2:5]], list(alone[2:5]))
        np.testing.assert_equal(together.tag_logprob[first_word:][: len(words)], alone.tag_logprob)
        first_word += len(words)


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["encoder"]["layers"][1]["inward"].fill(64),
        lambda state: state["encoder"]["layers"].reverse(),
        lambda state: state["heads"]["tag"]["bias"].fill(np.nan),
        lambda state: state["heads"].update(left=state["heads"]["starts"]),
        lambda state: state["heads"].update(widths=np.zeros((0, 256), np.float32)),
        lambda state: state["encoder"]["forms"].append("extra"),
        lambda state: state["heads"].update(mixing=state["heads"]["tag"]),
        lambda state: state["chains"].pop(),
        lambda state: state["tags"].append("EXTRA"),
        lambda state: state.pop("tags"),
    ],
)
def test_damage_is_refused_in_one_line(network, damage, capfd):
    state = copy.deepcopy(network.state())
    damage(state)
    with pytest.raises(ValueError, match=r"^the network is damaged: [^\n]+$"):
        SpanNetwork.from_state(state)
    assert capfd.readouterr().err == ""


def test_parsing_needs_no_torch_and_a_graph_starts_no_telemetry(network):
    script = """
import os, pickle, sys

class Watcher:
    def find_spec(self, name, *_):
        if name in ("onnxruntime", "onnx", "torch"):
            print(name, os.environ["ORT_DISABLE_TELEMETRY"])

sys.meta_path.insert(0, Watcher())
pickle.load(sys.stdin.buffer).best_tree(["dog"])
print("parsed")
from rerank.neural.runtime import Graph
try:
    Graph(b"")
except Exception:
    pass
"""
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(network), env=environment
    )
    assert output.split() == [b"parsed", b"onnxruntime", b"1"]


def test_a_resumed_run_ends_as_an_unbroken_one(train, tmp_path, monkeypatch):
    monkeypatch.setattr("rerank.neural.training.runs.CHECKPOINT_SECONDS", 0)
    if pytest.importorskip("torch").cuda.is_available():
        pytest.skip("only the CPU repeats its results exactly")

    def interrupt(done):
        if done > 1 / 3:
            raise KeyboardInterrupt

    checkpoint, shares = tmp_path / "network.checkpoint", []
    with pytest.raises(KeyboardInterrupt):
        train(epochs=3, checkpoint=checkpoint, progress=interrupt)
    resumed = train(epochs=3, checkpoint=checkpoint, progress=shares.append)
    every_share = []
    np.testing.assert_equal(resumed.state(), train(epochs=3, progress=every_share.append).state())
    assert shares and shares == [share for share in every_share if share > 1 / 3][1:]
    assert not np.array_equal(
        *(each.state()["heads"]["widths"] for each in (resumed, train(epochs=3, seed=2)))
    )


def test_a_foreign_checkpoint_is_replaced_and_a_damaged_one_named(train, tmp_path):
    checkpoint, shares = tmp_path / "network.checkpoint", []
    train(TREES[:3], epochs=1, checkpoint=checkpoint)
    train(epochs=1, checkpoint=checkpoint, progress=shares.append)
    assert shares
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(InputError, match="network.checkpoint: damaged checkpoint"):
        train(epochs=1, checkpoint=checkpoint)
