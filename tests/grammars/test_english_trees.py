"""The one analysis that the `english` model is trained on."""

import pytest

from rerank.grammars.english_trees import english_trees
from rerank.trees.brackets import read_tree, write_tree


def convert(*texts):
    return [write_tree(tree) for tree in english_trees([read_tree(f"(TOP {text})") for text in texts])]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("(NP (NML (NN sea) (NN floor)) (NX (NNS maps)))", "(NP (NN sea) (NN floor) (NNS maps))"),
        ("(NP (ADJP (NN faith) (HYPH -) (VBN based)) (NN aid))", "(NP (JJ faith-based) (NN aid))"),
        ("(ADJP (RB up) (HYPH -) (IN to) (HYPH -) (NN date))", "(ADJP (JJ up-to-date))"),
        ("(NP (NN Pax) (HYPH -) (CD 6))", "(NP (NN Pax-6))"),
        ("(PP (EDITED (IN of)) (IN to) (NP (PRP us)))", "(PP (TO to) (NP (PRP us)))"),
        ("(SBAR (NP (WP who)) (S (VP (VBD ran))))", "(SBAR (WHNP (WP who)) (S (VP (VBD ran))))"),
        (
            "(SBAR (PP (IN of) (NP (WP whom))) (S (NN x)))",
            "(SBAR (WHPP (IN of) (WHNP (WP whom))) (S (NN x)))",
        ),
        (
            "(NP (NN and$$or) (, ;) (, ...) (, !) (. -) (ADD a.org))",
            "(NP (NN and/or) (: ;) (: ...) (. !) (: -) (NN a.org))",
        ),
        ("(NP ('' \") (NN a) ('' \"))", "(NP (`` ``) (NN a) ('' ''))"),
        (
            "(S (NP (NN a) (-LRB- -LRB-) (REF (NP (NN b)))) (-RRB- -RRB-) (-RRB- -RRB-))",
            "(S (NP (NN a) (-LRB- -LRB-) (NP (NN b)) (-RRB- -RRB-)) (-RRB- -RRB-))",
        ),
    ],
)
def test_conversion(given, expected):
    assert convert("(UH Hi)", given)[1] == f"(TOP {expected})"


def test_some_trees_keep_their_hyphens_apart():
    assert convert("(NP (NN x) (HYPH -) (NN ray))")[0] == "(TOP (NP (NN x) (: -) (NN ray)))"


def test_a_false_start_alone_leaves_no_tree():
    assert convert("(EDITED (DT the))") == []


def test_repeats_and_trees_with_stray_labels_are_left_out():
    assert convert("(NP (NN a))", "(VP (VB a))", "(EQUA (NN b))", "(NP (NP c))") == ["(TOP (NP (NN a)))"]
