"""Patterns find what NLTK's own search finds, and a bad one is pointed at."""

import pytest
from nltk import ParentedTree
from nltk.tgrep import tgrep_positions
from toy_english import toy_treebank

from rerank import InputError
from rerank.trees.brackets import read_tree, write_tree
from rerank.trees.patterns import compiled, matches, names_function_tags

OPERATORS = "< > << >> <, >, <- >- <2 >2 <: >: <<, <<' . , .. ,, $ $. $, $.. $,, !<"
TWINS = read_tree("(TOP (S (NP (NN dog)) (VP (VBD saw) (NP (NN dog)))))")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("operator", OPERATORS.split())
def test_each_operator_agrees_with_nltk(operator):
    hits = 0
    for tree in toy_treebank(15):
        theirs = ParentedTree.fromstring(write_tree(tree))
        rows = [place for place in theirs.treepositions() if not isinstance(theirs[place], str)]
        pattern = f"/^[A-Z]/ {operator} /^[NV]/ [< * ]"
        (found,) = tgrep_positions(pattern, [theirs], search_leaves=False)
        assert matches(pattern, tree) == [rows.index(place) for place in found]
        hits += len(found)
    assert hits


def test_a_word_knows_its_place_and_a_phrase_is_not_its_twin():
    assert matches("dog >> VP", TWINS) == matches("dog , saw", TWINS) == [7]
    assert matches("NP >>, S", TWINS) == [2] and matches("dog >>, S", TWINS) == [3]
    assert matches("@ N /^N/; @N=x > (S < =x)", TWINS) == [2]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("", "character 1.*expected a label"),
        ("NP <", "NP ⟦here⟧<: this operator needs a node"),
        ("NP < (PP < IN", r"⟦here⟧\(PP < IN: this bracket is never closed"),
        ("NP < PP)", r"⟦here⟧\): this bracket closes nothing"),
        ("NP <<< PP", "character 4.*no such operator"),
        ("NP <# NN", "character 4.*no such operator"),
        ("NP <+(NP) NN", "character 4.*no such operator"),
        ("NP PP", "⟦here⟧PP: expected an operator"),
        ("NP < /(/", "character 6.*bad regular expression"),
        ("NP < PRP$", "needs quotes"),
        ("S < @NP", "character 5.*no macro"),
        ("S < =x", "character 5.*no node has been given this name"),
        ("S" + " < (S" * 3000 + ")" * 3000, "at most 10,000"),
        ("S" + " < (S" * 300 + ")" * 300, "bad pattern"),
    ],
    ids=range(14),
)
def test_a_bad_pattern_gets_one_line(pattern, message):
    with pytest.raises(InputError, match=message) as caught:
        compiled(pattern)
    assert "\n" not in str(caught.value) and len(str(caught.value)) < 400


def test_what_names_a_function_tag():
    assert all(map(names_function_tags, ["NP-SBJ", "/-TMP/", "S < /^PP-LOC/"]))
    assert not any(map(names_function_tags, ["NP < -LRB-", "-NONE-", "well-known", "NP <- NN", "NP <-NNS"]))


@pytest.mark.parametrize("node", ["NP", "/^NP/", '"NP"', 'i@"np"'])
def test_any_node_can_be_named(node):
    assert matches(f"{node}=x > (S <, =x)", TWINS) == matches(f"{node}=x : =x > S", TWINS) == [2]
    assert matches(f"S <1 {node}=x", TWINS) == [1]


def test_round_brackets_are_found_as_typed():
    tree = read_tree("(S (-LRB- -LRB-) (-LRB- [) (-RRB- -RRB-))")
    assert (matches('"("', tree), matches("-LRB-", tree)) == ([2], [2, 3])
