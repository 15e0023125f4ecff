import io
import json
import math
import pickle
import random
import re
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser

import conllu
import numpy as np
import pytest
from nltk import Tree

from rerank.formats.lists import read_lists
from rerank.output.explanation import explanation_record
from rerank.output.records import Selection
from rerank.output.writers import WRITERS
from rerank.result import Result
from rerank.text.sentence import Sentence
from rerank.text.spelling import leaf
from rerank.text.tokeniser import Tokeniser
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest

HIGH = "(TOP (S (NP (PRP I)) (VP (VBD ate) (NP (NN pizza)) (PP (IN with) (NP (NN cheese)))) (. .)))"
LOW = "(TOP (S (NP (PRP I)) (VP (VBD ate) (NP (NP (NN pizza)) (PP (IN with) (NP (NN cheese))))) (. .)))"
EMPTY = Result(Sentence([], []), "empty")


def result_of(trees, probabilities, sentence=None, explain=None):
    scores = np.log(probabilities)
    nbest = NBest.of([read_tree(str(tree)) for tree in trees], {"logprob": scores - 20})
    return Result(
        sentence or Sentence.of(nbest.words), "ok", nbest, scores, np.array(probabilities), None, explain
    )


PIZZA = result_of(
    [LOW, HIGH],
    [0.75, 0.25],
    Tokeniser().sentence("I ate pizza with cheese."),
    lambda: [(f"feature {k}", math.log(3) / 20) for k in range(20)],
)


def written(name, results, **show):
    output = io.StringIO()
    WRITERS[name].write([WRITERS[name].records(results, Selection(**show))], output)
    return output.getvalue()


def test_a_pickled_result_leaves_the_model_behind():
    copy = pickle.loads(pickle.dumps(PIZZA))
    assert (copy.constituents(), copy.explain) == (PIZZA.constituents(), None)


def test_ptb():
    assert written("ptb", [PIZZA, EMPTY, PIZZA]) == f"{LOW}\n\n{LOW}\n"
    assert written("ptb", [PIZZA, EMPTY, PIZZA], n=5) == f"{LOW}\n{HIGH}\n\n\n{LOW}\n{HIGH}\n\n"


def test_pretty_is_the_same_tree():
    text = written("pretty", [PIZZA])
    assert Tree.fromstring(text) == Tree.fromstring(LOW)
    assert "\n        (PP (IN with)\n" in text


def test_json():
    record, empty = map(json.loads, written("json", [PIZZA, EMPTY], n=2).splitlines())
    assert record["offsets"][-2:] == [[17, 23], [23, 24]]
    assert [(parse["tree"], parse["probability"]) for parse in record["parses"]] == [
        (LOW, 0.75),
        (HIGH, 0.25),
    ]
    doubtful = [phrase for phrase in record["constituents"] if phrase["confidence"] < 1]
    assert doubtful == [
        {"label": "NP", "start": 2, "end": 5, "offsets": [6, 23], "confidence": 0.75}
        | {"text": "pizza with cheese", "head": 2, "parent": 2, "functions": []}
    ]
    assert (empty["status"], empty["tokens"], empty["parses"]) == ("empty", [], [])


@pytest.mark.parametrize(("name", "reranked"), [("bllip", True), ("bllip", False), ("json", True)])
def test_lists_read_back(tmp_path, name, reranked):
    (tmp_path / "lists").write_text(written(name, [PIZZA, EMPTY, PIZZA], n=2, reranked=reranked))
    records = list(read_lists(tmp_path / "lists"))
    assert [record.status for record in records] == ["ok", "empty", "ok"]
    assert records[2].nbest.scores["foreign"] == pytest.approx(PIZZA.candidates.scores["logprob"])


def test_conllu():
    sentence, third = conllu.parse(written("conllu", [PIZZA, EMPTY, PIZZA]))
    assert sentence.metadata["text"] == "I ate pizza with cheese."
    assert [token["head"] for token in sentence][:3] == [2, 0, 2]
    assert [token["xpos"] for token in sentence] == ["PRP", "VBD", "NN", "IN", "NN", "."]
    assert third.metadata["sent_id"] == "3" and written("conllu", [EMPTY]) == ""


@pytest.mark.parametrize("name", ["a\nb", "(a)", "a\u2028b\r", " "])
def test_an_id_stays_one_word(name, tmp_path):
    results = [replace(PIZZA, sentence=replace(PIZZA.sentence, id=name))] * 2
    assert [block.metadata["sent_id"] for block in conllu.parse(written("conllu", results))] == [
        leaf(name)
    ] * 2
    (tmp_path / "lists").write_text(written("bllip", results), "utf-8")
    assert [record.sentence.id for record in read_lists(tmp_path / "lists")] == [leaf(name)] * 2


@pytest.mark.parametrize("layout", WRITERS)
def test_no_control_character_reaches_the_terminal(layout):
    tokens = ["\x1b[2J", "a\0", "\x9b\x7f", "with", "cheese", "."]
    text = written(layout, [replace(PIZZA, sentence=Sentence.of(tokens, "\x1b"))])
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)
    if layout == "json":
        assert json.loads(text)["tokens"] == tokens
    if layout == "ptb":
        assert Tree.fromstring(text).leaves()[:3] == ["␛[2J", "a␀", "\ufffd␡"]


def test_explanation_adds_up():
    text = explanation_record(PIZZA, 1, Selection())
    assert "Only in the winner\n  [NP pizza with cheese]\n" in text
    *weights, total = (float(line.split()[0]) for line in text.split("runner-up)\n")[1].strip().splitlines())
    assert sum(weights) == pytest.approx(total, abs=0.01) == pytest.approx(math.log(3), abs=0.01)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = Counter(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1

    def handle_data(self, data):
        self.texts.append(data)


def test_markup_in_a_sentence_stays_text_on_the_page():
    markup = "</text></svg><script>alert(1)</script>"
    sentence = Sentence.of(["I", "ate", markup, "with", "&amp;", "."], id=markup)
    result = result_of([LOW, HIGH], [0.75, 0.25], sentence, lambda: [(markup, 1.0)])
    for text in written("html", [result, EMPTY]), result._repr_html_(), result.parses[0]._repr_html_():
        page = Page(text)
        assert page.tags["svg"] and not page.tags["script"]
        assert "&amp;" in page.texts
    page = Page(written("html", [result]))
    assert page.texts.count(markup) == 4  # the id, two pictures and the feature
    assert (page.tags["rect"], page.tags["mark"]) == (1, 1)


def test_a_very_deep_tree_is_written_in_every_format():
    result = result_of(["(TOP " + "(S (NN <b>) " * 1200 + "(NN z)" + ")" * 1201], [1.0])
    for name in WRITERS:
        assert written(name, [result], fuse=True).replace("&lt;b&gt;", "<b>").count("<b>") >= 1200
    assert not Page(written("html", [result])).tags["b"]


def random_tree(rng, start, end):
    if end - start == 1 and rng.random() < 0.6:
        return Tree(rng.choice(["NN", "VB"]), [f"w{start}"])
    cuts = [start, *(cut for cut in range(start + 1, end) if rng.random() < 0.4), end]
    children = [random_tree(rng, *span) for span in zip(cuts, cuts[1:], strict=False)]
    return Tree(rng.choice(["S", "VP"]), children)


def phrases(tree, start=0):
    """Each phrase under `tree` as (label, start, end), with repeats."""
    for child in tree:
        if child.height() > 2:
            yield child.label(), start, start + len(child.leaves())
            yield from phrases(child, start)
        start += len(child.leaves())


def numbered(brackets):
    return {(bracket, copy) for bracket, count in Counter(brackets).items() for copy in range(count)}


@pytest.mark.parametrize("seed", range(60))
def test_votes_equal_counting_by_hand(seed):
    rng = random.Random(seed)
    length = rng.randint(1, 5)
    trees = [Tree("TOP", [random_tree(rng, 0, length)]) for _ in range(4)]
    weights = np.sort(np.random.default_rng(seed).dirichlet([4] * 4))[::-1]
    votes, tag_votes = Counter(), Counter()
    for tree, weight in zip(trees, weights, strict=True):
        votes.update(dict.fromkeys(numbered(phrases(tree)), weight))
        tag_votes.update(dict.fromkeys(tree.pos(), weight))
    result = result_of(trees, weights)

    fused, *others = result.best(9, fuse=True)
    assert numbered(phrases(fused.tree)) == {bracket for bracket, vote in votes.items() if vote > 0.5}
    assert fused.tree.leaves() == trees[0].leaves()
    assert all(tag_votes[pair] >= 0.5 for pair in fused.tree.pos())
    assert fused.probability == weights[0] and fused.tree not in [parse.tree for parse in others]
    for fuse, tree in (False, trees[0]), (True, fused.tree):
        expected = sorted(votes[bracket] for bracket in numbered(phrases(tree)))
        assert sorted(phrase.confidence for phrase in result.constituents(fuse)) == pytest.approx(expected)


def test_fusion_keeps_the_order_of_a_unary_chain():
    trees = ["(TOP (SBAR (S (VP (VB go)))))", "(TOP (S (VP (VB go))))", "(TOP (SBAR (VP (NN go))))"]
    assert str(result_of(trees[::-1], [0.4, 0.35, 0.25]).best(1, fuse=True)[0]) == trees[0]
