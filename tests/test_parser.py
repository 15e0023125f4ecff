"""The parser's ways in agree with each other, and a damaged model is refused or harmless."""

import copy
import math
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest
from toy_english import toy_treebank
from toy_parsers import assert_sound, parser_of

import rerank
from rerank import InputError
from rerank.formats.model_file import read_model, write_model
from rerank.search.first_stage import MAX_WORDS

SENTENCES = [list(tree.words) for tree in toy_treebank(40, seed=9)]
AMBIGUOUS = ["I", "saw", "old", "dogs", "and", "cats", "with", "a", "fork", "in", "Oslo", "."]


@pytest.fixture(params=["pcfg", "classic"])
def each_parser(request, parser):
    return parser_of(request.param, parser)


def summary(result):
    return result.status, [(str(p), p.score, p.probability, p.logprob) for p in result.parses]


def test_results_are_distinct_trees_best_first(each_parser):
    for tokens in SENTENCES:
        result = each_parser.parse(tokens)
        assert_sound(result, tokens)
        assert result.status == "ok" and result.probabilities.sum() == pytest.approx(1)


def test_it_has_learnt_the_toy_language(each_parser):
    gold = toy_treebank(40, seed=9)
    assert rerank.evaluate(gold, [each_parser.parse(tokens).tree for tokens in SENTENCES]).f1 > 80


@pytest.mark.parametrize("first_stage", [False, True])
def test_a_short_list_is_the_start_of_the_whole_one(each_parser, first_stage):
    whole = summary(each_parser.parse(AMBIGUOUS, first_stage=first_stage, beam=20))[1]
    assert len(whole) == 50
    for n in (1, 3):
        assert summary(each_parser.parse(AMBIGUOUS, n=n, first_stage=first_stage, beam=20))[1] == whole[:n]
    assert len(each_parser.parse(AMBIGUOUS, n=70, first_stage=first_stage, beam=20).parses) == 70


def test_the_whole_list_votes_however_few_parses_are_kept(parser):
    whole, short = parser.parse(AMBIGUOUS), parser.parse(AMBIGUOUS, n=1)
    assert len({phrase.confidence for phrase in whole.constituents()}) > 1
    for result in (short, pickle.loads(pickle.dumps(short))):
        assert len(result.parses) == 1 and str(result.best(fuse=True)[0]) == str(whole.best(fuse=True)[0])
        assert all(result.constituents(fuse) == whole.constituents(fuse) for fuse in (False, True))


def test_parse_many_agrees_with_parse_at_any_number_of_jobs(each_parser, workers_used):
    sentences = [*SENTENCES[:20], [], "", "I ate pizza.", ["dogs"] * (MAX_WORDS + 1), *SENTENCES[20:]]
    expected = [summary(each_parser.parse(sentence, n=3)) for sentence in sentences]
    assert {status for status, _ in expected} == {"ok", "empty", "fallback"}
    with ThreadPoolExecutor(2) as pool:
        for options in ({"jobs": 1}, {"jobs": 2}, {"jobs": 5}, {"executor": pool}):
            assert list(map(summary, each_parser.parse_many(iter(sentences), n=3, **options))) == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_parse_many_is_lazy(parser, jobs):
    taken = count()
    results = parser.parse_many((["dogs", "ate"] for _ in taken), jobs=jobs)
    assert len(list(islice(results, 200))) == 200 and next(taken) < 500


@pytest.mark.parametrize("kind", ["pcfg", "classic", "guided"])
def test_the_stages_one_at_a_time_agree_with_parse(parser, kind):
    parser = parser_of(kind, parser)
    for tokens in [AMBIGUOUS, ["I", "ate", '"', "pizza", '"', "(", "f(x)", ")", "."], *SENTENCES[:12]]:
        trees = [parse.tree for parse in parser.parse(tokens, first_stage=True).parses]
        whole, staged = parser.parse(tokens), parser.rerank(trees)
        assert len(staged.parses) == len(whole.parses) == len(trees)
        scores = {str(parse): parse.score for parse in whole.parses}
        assert {str(parse): parse.score for parse in staged.parses} == pytest.approx(scores, abs=1e-3)
        reranker = parser.reranker
        weights = np.concatenate([reranker.scale * reranker.weights.astype(float), reranker.column_weights])
        rows = parser.features([parse.tree for parse in whole.parses])
        np.testing.assert_allclose(rows @ weights, whole.scores, atol=1e-3)


def test_trees_that_the_grammar_lacks_can_be_ranked(each_parser):
    usual = "(TOP (S (NP (NNS dogs)) (VP (VBD ate)) (. .)))"
    odd = ["(TOP (Q (Z dogs) (Z ate) (Z .)))", "(TOP (VP (PP (S (. dogs)))) (NN ate) (NNS .))"]
    result = each_parser.rerank([odd[0], usual, odd[1], usual])
    assert_sound(result, ["dogs", "ate", "."])
    assert len(result.parses) == 3 and str(max(result.parses, key=lambda parse: parse.logprob)) == usual


@pytest.mark.parametrize("given, cause", [([], "no trees"), (["(S (N a))", "(S (N b))"], "tree 2")])
def test_trees_over_different_words_cannot_be_ranked(parser, given, cause):
    with pytest.raises(InputError, match=cause):
        parser.rerank(given)


@pytest.mark.parametrize("options", [{"n": 0}, {"n": 10**9}, {"beam": 0}, {"beam": -1}, {"beam": math.nan}])
def test_bad_options_are_refused_at_once(parser, options):
    for call in (parser.parse, parser.parse_many):
        with pytest.raises(InputError):
            call([], **options)


def test_a_bad_number_of_jobs_or_seed_is_refused_at_once(parser, trees):
    with pytest.raises(InputError, match="jobs"):
        parser.parse_many([], jobs=0)
    with pytest.raises(InputError, match="seed"):
        rerank.train(trees, seed=-1)


def test_trees_must_fit_the_sentence_that_is_given_with_them(parser):
    with pytest.raises(InputError, match="3 words, not 2"):
        parser.rerank(parser.parse("I ate pizza").tree, parser.tokeniser.sentence("I ate"))


def test_400_words_get_a_full_parse(each_parser):
    tokens = ["I", "ate", "pizza", *["with", "the", "old", "dogs", "and", "cats"] * 66, "."]
    result = each_parser.parse(tokens, n=3)
    assert_sound(result, tokens)
    assert len(tokens) == 400 and result.status == "ok" and -4000 < result.parses[0].logprob < -400


@pytest.mark.parametrize("length", [MAX_WORDS + 1, 20_000])
def test_sentences_past_the_limit_fall_back(parser, length):
    result = parser.parse(["dogs"] * length)
    assert result.status == "fallback" and result.tree.pos() == [("dogs", "NNS")] * length


def test_saving_and_pickling_change_nothing(each_parser, tmp_path):
    each_parser.save(tmp_path / "first")
    loaded = rerank.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    expected = [summary(each_parser.parse(tokens)) for tokens in SENTENCES[:10]]
    for other in (loaded, pickle.loads(pickle.dumps(each_parser))):
        assert other.card == each_parser.card
        assert [summary(other.parse(tokens)) for tokens in SENTENCES[:10]] == expected


WRONG = [None, True, -1, 0, 3, 10**30, 0.5, math.nan, math.inf, "", "x", [], [[]], [-1], ["x"], {}, {"0": 1}]


def places(node, path=()):
    """The path of every part of a state, and of the first and last item of each list."""
    keys = (
        node if isinstance(node, dict) else sorted({0, len(node) - 1}) if type(node) is list and node else ()
    )
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


def damaged_array(rng, array):
    kind = rng.randrange(4)
    if kind == 0:
        shapes = (
            array[:-1],
            array[1:],
            array[:0],
            array[None],
            array[..., :1],
            array.T,
            array.ravel(),
            array.sum(),
        )
        return np.array(rng.choice([*shapes, np.concatenate([array, array])]))
    if kind == 1:
        return array.astype(rng.choice(["?", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "c8", "U3"]))
    if array.dtype.kind == "f":
        values = [0, -1, 1e-7, np.finfo(array.dtype).max, math.inf, math.nan]
    else:
        values = [0, 1, -1, -2, array.max(initial=0), int(array.max(initial=0)) + 1, 2**31 - 1, -(2**31)]
    array = array.copy()
    chosen = rng.sample(range(array.size), min(array.size, rng.choice([1, 3, array.size // 3, array.size])))
    array.flat[chosen] = np.array(rng.choice(values)).astype(array.dtype)
    return array


def damaged_state(rng, state):
    state = copy.deepcopy(state)
    *path, key = rng.choice([place for place in places(state) if "card" not in place[:-1]])
    owner = state
    for step in path:
        owner = owner[step]
    if isinstance(owner[key], np.ndarray) and rng.random() < 0.85:
        with np.errstate(all="ignore"):
            owner[key] = damaged_array(rng, owner[key])
    elif rng.random() < 0.1:
        del owner[key]
    else:
        owner[key] = rng.choice([*WRONG, np.zeros(2, np.int32)])
    return state


def assert_indices_in_range(stage):
    """What the unchecked loads and stores of the kernels rely on."""
    backbone, lexicon = stage.backbone, stage.lexicon
    assert backbone.binary.min() >= 0 and max(backbone.rules.max(), backbone.steps[:, :2].max()) < len(
        backbone.names
    )
    entries = lexicon.look_up([AMBIGUOUS])[0]
    assert entries.shape[1] == len(backbone.tags) and entries.min() >= 0
    for grammar in [stage.plain, *stage.coarser, *stage.grammars]:
        rows, width = grammar.weights.shape
        assert width % 16 == 0 and grammar.sizes.max() <= width and grammar.children.max(initial=0) < width
        assert grammar.first_row.shape == (len(backbone.rules) + 1,) and grammar.children.shape == (rows, 2)
        assert 0 <= grammar.first_row.min() <= grammar.first_row.max() <= rows
        assert entries.max() < len(grammar.affinity) and grammar.affinity.shape[1] == width
        assert not grammar.children[grammar.first_row[len(backbone.binary)] :, 1].any()


def is_refused_or_harmless(state, path):
    write_model(path, state)
    try:
        parser = rerank.load(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ") and len(str(error).splitlines()) == 1
        return "refused"
    if parser.proposer:
        assert_indices_in_range(parser.proposer.first_stage)
        result = parser.parse(AMBIGUOUS)
        assert_sound(result, AMBIGUOUS)
        assert len(parser.rerank(result.candidates).parses) == len(result.parses)
    return "harmless"


def test_a_damaged_model_is_refused_or_harmless(each_parser, tmp_path):
    each_parser.save(tmp_path / "model")
    state, rng = read_model(tmp_path / "model"), random.Random(0)
    outcomes = {is_refused_or_harmless(damaged_state(rng, state), tmp_path / "model") for _ in range(150)}
    assert outcomes == {"refused", "harmless"}


@pytest.mark.parametrize("fault", ["a chain with a right child", "a partial symbol on the right"])
def test_rules_that_cannot_make_distinct_trees_are_refused(model_path, tmp_path, fault):
    state = read_model(model_path)
    stage = state["proposer"]["first_stage"]
    if fault == "a chain with a right child":
        stage["grammars"]["0"]["children"][-1, 1] = 1
    else:
        stage["backbone"]["binary"][0, 2] = stage["backbone"]["binary"].max()
    write_model(tmp_path / "model", state)
    with pytest.raises(InputError, match="damaged"):
        rerank.load(tmp_path / "model")


def test_the_number_of_parses_must_be_whole(parser):
    with pytest.raises(InputError):
        parser.parse(AMBIGUOUS, n=3.0)


def test_a_given_tree_past_the_limit_is_not_called_certain(parser):
    assert parser.rerank([f"(TOP (S {'(NNS dogs) ' * (MAX_WORDS + 1)}))"]).parses[0].logprob < 0


def test_a_lone_tree_is_a_list_of_one(parser):
    winner = parser.parse(AMBIGUOUS).parses[0]
    for given in (winner.tree, str(winner)):
        assert [str(parse) for parse in parser.rerank(given).parses] == [str(winner)]


def test_weights_that_would_overflow_are_refused(model_path, tmp_path):
    state = read_model(model_path)
    state["reranker"]["column_weights"][:] = 1e308
    write_model(tmp_path / "model", state)
    with pytest.raises(InputError, match="damaged"):
        rerank.load(tmp_path / "model")


def test_a_bracket_and_its_escape_are_the_same_word_in_a_list(parser):
    assert len(parser.rerank(["(TOP (NP (NN [)))", "(TOP (VP (NN -LSB-)))"]).parses) == 2
