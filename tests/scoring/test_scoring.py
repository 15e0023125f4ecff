import json
import random
import sys
from collections import Counter

import numpy as np
import pytest
from random_trees import one_line, random_tree

import rerank
from rerank.base.errors import InputError
from rerank.cli.main import main
from rerank.result import Result
from rerank.scoring.brackets import candidate_counts, f1
from rerank.scoring.ceiling import oracle
from rerank.scoring.evaluation import evaluate
from rerank.scoring.significance import paired_bootstrap
from rerank.text.sentence import Sentence
from rerank.trees.flat import NBest
from rerank.trees.interop import as_flat

GOLD = "(TOP (S (NP (NNS owls)) (VP (VBP hunt) (NP (NNS mice))) (. .)))"
WRONG = "(TOP (S (NP (NNS owls) (NN hunt)) (NP (NNS mice) (NN .))))"  # 2 of its 3 brackets are among the 4
OTHER = "(TOP (NP (NN dusk)))"
MARKUP = "( (CODE <TURN>))"


def brackets(tree, gold, ignore):
    """Straight from the definition."""
    counted = [place for place in gold.treepositions("leaves") if gold[place[:-1]].label() not in ",."]
    numbers = [gold.treepositions("leaves").index(place) for place in counted]
    leaves = tree.treepositions("leaves")
    found = Counter()
    for place in tree.treepositions()[1:]:
        node = tree[place]
        words = tuple(number for number in numbers if leaves[number][: len(place)] == place)
        if not isinstance(node, str) and node.height() > 2 and words and node.label() not in ignore:
            found[node.label().replace("PRT", "ADVP"), words] += 1
    return found


def counts_by_definition(gold, test, ignore=()):
    wanted, found = brackets(gold, gold, ignore), brackets(test, gold, ignore)
    return [(wanted & found).total(), wanted.total(), found.total()]


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    golds = [random_tree(rng) for _ in range(60)]
    return golds, [[random_tree(rng, gold.leaves()) for _ in range(rng.randint(1, 12))] for gold in golds]


@pytest.fixture
def write(tmp_path):
    def write(name, *lines):
        (tmp_path / name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize("ignore", [(), ("NML", "PRT")])
def test_counts_follow_the_definition(corpus, ignore):
    golds, lists = corpus
    firsts = []
    for gold, trees in zip(golds, lists, strict=True):
        expected = [counts_by_definition(gold, tree, ignore) for tree in trees]
        assert candidate_counts(as_flat(gold), NBest.of([*map(as_flat, trees)]), ignore).tolist() == expected
        firsts.append(expected[0])
    scores = evaluate(iter(golds), (one_line(trees[0]) for trees in lists), ignore)
    assert scores.counts.tolist() == firsts
    by_label = [[label[key] for key in ("matched", "gold", "test")] for label in scores.by_label.values()]
    assert np.array_equal(np.sum(by_label, 0), np.sum(firsts, 0))


def test_scores_of_a_small_corpus():
    scores = evaluate([GOLD, GOLD, OTHER], [WRONG, GOLD, None])
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((600 / 7, 600 / 9, 75))
    assert (scores.exact, scores.tagging) == pytest.approx((100 / 3, 500 / 7))
    assert (scores.sentences, scores.missing, scores.by_label["VP"]["recall"]) == (3, 1, 50)
    assert evaluate([GOLD], [None]).f1 == 0
    assert evaluate([GOLD], [WRONG], ignore="VP").recall == pytest.approx(200 / 3)


def test_length_bands_include_their_upper_end():
    trees = [f"(S {'(X a)' * (length - 1)} (. .))" for length in (10, 11, 20, 61)]
    bands = evaluate(trees, trees).by_length
    assert {band: scores.sentences for band, scores in bands.items()} == {"1-10": 1, "11-20": 2, "61+": 1}


def test_escapes_and_decomposed_accents_are_the_same_words():
    assert evaluate(["(S (X [) (X 1\u00a00) (X é))"], ["(S (X -LSB-) (X 1_0) (X e\u0301))"]).f1 == 100


@pytest.mark.parametrize(
    "gold, test, missing",
    [
        ([GOLD, OTHER], [GOLD, ""], 1),
        ([GOLD, OTHER], ["(())", OTHER], 1),
        ([GOLD, OTHER], ["", ""], 2),
        ([GOLD, OTHER], ["", GOLD, "", OTHER, ""], 0),
        ([GOLD, "", OTHER], [GOLD + OTHER, ""], 0),
        ([GOLD, MARKUP, OTHER], [GOLD, OTHER], 0),
        ([GOLD, MARKUP, OTHER], [GOLD, MARKUP, OTHER], 0),
        ([GOLD, MARKUP, OTHER], ["", "", OTHER], 1),
    ],
)
def test_blank_lines_and_markup_line_up(write, gold, test, missing):
    scores = evaluate(write("gold", *gold), write("test", *test))
    assert (scores.sentences, scores.missing) == (2, missing)


@pytest.mark.parametrize(
    "test, message",
    [
        ([GOLD], "test:1: 1 trees for 2 gold trees: there is no parse for .*gold:2"),
        ([GOLD, "", ""], "test:1: 1 trees for 2 gold trees"),
        ([GOLD, OTHER, GOLD], "test:3: 3 trees for 2 gold trees"),
        ([GOLD, GOLD], "test:2: sentence 2 does not match .*gold:2: word 1 is 'owls', not 'dusk'"),
        ([GOLD, "(S (X dusk) (X .))"], "test:2: .*it has 2 words, not 1"),
    ],
)
def test_files_that_do_not_line_up_are_refused(write, test, message):
    with pytest.raises(InputError, match=message):
        evaluate(write("gold", GOLD, OTHER), write("test", *test))


def test_oracle_takes_the_best_of_the_first_n(corpus):
    golds, lists = corpus
    curve = oracle(golds, lists)
    assert list(curve) == [1, 2, 5, 10, 12]
    assert curve[50] is curve[12]
    for n, scores in curve.items():
        best = [
            max(f1(np.array(counts_by_definition(gold, tree))) for tree in trees[:n])
            for gold, trees in zip(golds, lists, strict=True)
        ]
        assert f1(scores.counts).tolist() == best


def test_oracle_takes_results_and_their_parses():
    spelled = NBest.of([as_flat(tree.replace("owls", "spelled")) for tree in (WRONG, GOLD)])
    result = Result(Sentence.of(as_flat(GOLD).words), "ok", spelled, np.zeros(2), np.ones(2) / 2)
    curve = oracle([GOLD] * 3, [result, result.parses, []])
    assert (curve[1].exact, curve[2].precision, curve[2].recall) == pytest.approx((0, 100, 200 / 3))


@pytest.mark.parametrize(
    "lists, message",
    [
        ([[GOLD]], "gold:2: sentence 2 has no list"),
        ([[GOLD], [OTHER], [GOLD]], "sentence 3 has no gold tree"),
        ([[GOLD], [GOLD]], "sentence 2 does not match"),
        ([[GOLD, OTHER], [OTHER]], "lists:1: candidate 2: not over the same words"),
        ([GOLD, OTHER], "expected a list of trees"),
    ],
)
def test_lists_that_do_not_line_up_are_refused(lists, message):
    with pytest.raises(InputError, match=message):
        oracle([GOLD, OTHER], lists)


def test_bootstrap_agrees_with_the_normal_approximation():
    rng = np.random.default_rng(0)
    first, second = (np.c_[rng.binomial(10, 0.8, 400), np.full((400, 2), 10)] for _ in range(2))
    differences = 10.0 * (first - second)[:, 0]  # with equal totals, F1 is a mean
    mean, error = differences.mean(), differences.std() / 20
    found = paired_bootstrap(first, second, seed=1)
    assert found == paired_bootstrap(first, second, seed=1)
    assert found.difference == pytest.approx(mean)
    assert found.interval == pytest.approx((mean - 1.96 * error, mean + 1.96 * error), abs=0.1)
    assert found.p_value == pytest.approx((abs(rng.normal(0, error, 10**5)) >= abs(mean)).mean(), abs=0.03)
    assert paired_bootstrap(first, first).p_value == 1


def test_eval_command(write, capsys):
    gold, wrong = write("gold", *[GOLD] * 5), write("wrong", *[WRONG] * 5)
    assert main(["eval", gold, gold, "--against", wrong, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [report[key] for key in ("precision", "recall", "f1", "exact", "tagging")] == [100] * 5
    assert report["against"]["f1"] == pytest.approx(400 / 7) and report["against"]["p_value"] < 0.001
    assert main(["eval", gold, wrong, "--ignore", "VP"]) == 0
    assert ["F1", "66.67"] in [line.split() for line in capsys.readouterr().out.splitlines()]
    assert main(["eval", gold, write("other", OTHER)]) == 1
    output = capsys.readouterr()
    assert output.out == "" and output.err.count("\n") == 1


def test_oracle_command(write, tmp_path, capsys, monkeypatch):
    files = write("gold", GOLD), write("lists", f"-1\t{WRONG}", f"-2\t{GOLD}")
    assert main(["oracle", *files, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["oracle"] == pytest.approx({"1": 400 / 7, "2": 100})
    assert report["gold_in_list"] == {"1": 0, "2": 100} and "Improve the reranker" in report["advice"]
    assert main(["oracle", files[0], write("poor", WRONG), "--plot", str(tmp_path / "curve.svg")]) == 0
    assert "Improve the first stage" in capsys.readouterr().out
    assert "<svg" in (tmp_path / "curve.svg").read_text()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["oracle", *files, "--plot", str(tmp_path / "curve.png")]) == 1
    assert "needs matplotlib" in capsys.readouterr().err


def test_oracle_command_says_how_much_room_the_reranker_took(parser, write, capsys, monkeypatch):
    class Reverser:
        reranker = parser.reranker

        def rerank(self, nbest, sentence):
            return Result(sentence, "ok", nbest.take(np.arange(len(nbest))[::-1]))

    monkeypatch.setitem(vars(rerank), "load", lambda name: Reverser())
    files = write("gold", GOLD), write("lists", WRONG, GOLD)
    assert main(["oracle", *files, "-m", "english"]) == 0
    assert "Reranked F1: 100.00, 100.0% of the room" in capsys.readouterr().out


def test_oracle_command_reranks_each_sentence_as_it_was_typed(parser, write, monkeypatch):
    seen = []

    class Recorder:
        reranker = parser.reranker

        def rerank(self, nbest, sentence):
            seen.append([list(span) for span in sentence.offsets])
            return Result(sentence, "ok", nbest)

    monkeypatch.setitem(vars(rerank), "load", lambda name: Recorder())
    tree, spacings = '(TOP (NP (CD 6) (NN ")))', [[[0, 1], [1, 2]], [[0, 1], [2, 3]]]
    records = [{"tokens": ["6", '"'], "offsets": spans, "parses": [{"tree": tree}]} for spans in spacings]
    files = write("gold", tree, tree), write("lists", *map(json.dumps, records))
    assert main(["oracle", *files, "-m", "english"]) == 0
    assert seen == spacings


@pytest.mark.parametrize("command", ["eval", "oracle", "eval --evalb"])
def test_empty_files_have_no_score(write, capsys, command):
    name, *option = command.split()
    assert (
        main([name, write("gold"), write("test"), *option, *[write("prm", "LABELED 1")] * len(option)]) == 1
    )
    output, messages = capsys.readouterr()
    assert not output and messages.endswith("gold: no trees found\n")
    with pytest.raises(InputError, match="no trees"):
        evaluate([], [])


def test_penns_escapes_are_the_characters_that_they_stand_for():
    assert evaluate([r"(TOP (NP (CD 1\/2) (SYM \*)))"], ["(TOP (NP (CD 1/2) (SYM *)))"]).f1 == 100
