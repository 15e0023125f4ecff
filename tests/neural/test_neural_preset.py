"""The `neural` preset from end to end, with a network trained for a moment."""

import numpy as np
import pytest
from toy_english import toy_treebank
from toy_parsers import assert_sound, brackets, quick_training

import rerank
from rerank.formats.model_file import read_model, write_model
from rerank.neural import heads
from rerank.search.constraints import UNCONSTRAINED
from rerank.trees.flat import PARENT
from rerank.trees.heads import SEMANTIC, find_heads

SENTENCES = [list(tree.words) for tree in toy_treebank(40, seed=5)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    pytest.importorskip("torch")
    path = tmp_path_factory.mktemp("neural") / "toy.model"
    with quick_training():
        rerank.train(toy_treebank(80), preset="neural", epochs=2, jobs=1, output=path)
    return path


def test_the_reranker_weighs_the_network(path):
    parser = rerank.load(path)
    assert "network" in parser.reranker.columns
    assert parser.card["dev F1"]["reranked"] > 70
    assert not path.with_name("toy.model.checkpoints").exists()


def test_a_parse_is_the_same_alone_and_among_others(path, workers_used):
    parser = rerank.load(path)
    for tokens, result in zip(SENTENCES, parser.parse_many(SENTENCES, jobs=2), strict=True):
        alone = parser.parse(tokens)
        assert_sound(result, tokens)
        assert str(alone) == str(result) and np.array_equal(alone.scores, result.scores)


def test_constraints_reach_what_the_network_would_prune(path):
    result = rerank.load(path).parse("I ate the pizza with cheese.", spans=[(2, 4, "ADJP")])
    assert result.status == "ok"
    assert all((2, 4, "ADJP") in brackets(parse.tree) for parse in result.parses)


def test_the_spans_of_a_long_sentence_are_scored_a_part_at_a_time(path, monkeypatch):
    network, words = rerank.load(path).proposer.first_stage.guide, SENTENCES[0] + SENTENCES[1]
    whole, sizes, log_softmax = network.score([words], np.zeros(1)), [], heads._log_softmax

    def counted(layer, rows, classes):
        sizes.append(len(rows.scales))
        return log_softmax(layer, rows, classes)

    monkeypatch.setattr(heads, "_log_softmax", counted)
    monkeypatch.setattr(heads, "SPANS_AT_ONCE", 16)
    in_parts = network.score([words], np.zeros(1))
    assert max(sizes[:-1]) == 16 < sum(sizes[:-1]) == len(whole.spans)  # the last are the tags
    assert np.allclose(in_parts.chain_logprob, whole.chain_logprob, atol=0.1)  # each part is rounded alone


def test_reranking_the_first_stages_list_gives_the_scores_of_parse(path):
    parser = rerank.load(path)
    for tokens in SENTENCES:
        trees = [parse.flat for parse in parser.parse(tokens, first_stage=True).parses]
        assert parser.rerank(trees).scores == pytest.approx(parser.parse(tokens).scores, abs=1e-6)


def test_the_beam_is_wider_for_few_words_and_bounded_for_many(path):
    stage = rerank.load(path).proposer.first_stage
    beams = [
        next(stage.search([["dog"] * words], beam, UNCONSTRAINED)).sentences.beams[0]
        for words, beam in ((6, 11), (20, 11), (61, 1000))
    ]
    assert beams == [21, 11, 30]


def test_a_damaged_network_is_refused_when_loaded(path, tmp_path):
    state = read_model(path)
    state["proposer"]["network"]["tags"].pop()
    write_model(tmp_path / "model", state)
    with pytest.raises(rerank.InputError, match="network is damaged"):
        rerank.load(tmp_path / "model")


def test_a_candidates_head_words_are_scored_arc_by_arc(path):
    parser = rerank.load(path)
    for result in parser.parse_many(SENTENCES[:8], n=5, jobs=1):
        words = result.candidates.words
        dependents, governors = parser.proposer.first_stage.guide.score([words], np.zeros(1)).arc_vectors
        for tree, score in zip(result.candidates, result.candidates.scores["head_words"], strict=True):
            head = find_heads(tree).word[SEMANTIC]
            arcs = {(head[row], head[parent]) for row, parent in enumerate(tree.nodes[:, PARENT]) if row}
            arcs = {(word, other) for word, other in arcs if word != other} | {(head[0], head[0])}
            assert score == pytest.approx(sum(dependents[a] @ governors[b] for a, b in arcs), abs=1e-3)
