import numpy as np
import pytest

from rerank.annotation.annotator import Annotator
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest
from rerank.trees.heads import SEMANTIC, SYNTACTIC, find_heads


@pytest.mark.parametrize(
    ("phrase", "syntactic", "semantic"),
    [
        ("(NP (DT the) (NN lab) (NNS mice))", "the", "mice"),
        ("(NP (NP (NNS mice)) (PP (IN in) (NP (NNS labs))))", "mice", "mice"),
        ("(NP (NP (NNP Jo) (POS 's)) (NN cat))", "cat", "cat"),
        ("(VP (MD will) (VP (VB run)))", "will", "run"),
        ("(SBAR (IN that) (S (NP (PRP it)) (VP (VBD ran))))", "that", "ran"),
        ("(PP (RB just) (IN after) (NP (NN lunch)))", "after", "after"),
        ("(CIT (-LRB- [) (CD 3) (, ,) (CD 4) (-RRB- ]))", "4", "4"),
        ("(SN (SN (nc casa)) (SP (prep de) (nc papel)))", "casa", "casa"),
        ("(X (, ,) (. .))", ",", ","),
    ],
)
def test_head_words(phrase, syntactic, semantic):
    tree = read_tree(f"(TOP {phrase})")
    words = find_heads(tree).word[:, 0]
    assert (tree.words[words[SYNTACTIC]], tree.words[words[SEMANTIC]]) == (syntactic, semantic)


def test_dependencies_follow_semantic_heads():
    tree = read_tree("(TOP (S (NP (DT The) (NN dog)) (VP (VBZ has) (VP (VBN run) (ADVP (RB off)))) (. .)))")
    assert Annotator().dependencies([tree])[0].governors == [1, 3, 3, -1, 3, 3]
    assert Annotator().dependencies([read_tree("(TOP (UH Oh))")])[0].governors == [-1]


def test_a_list_gives_each_candidate_its_own_heads():
    trees = [
        read_tree("(TOP (NP (NN time) (NNS flies)))"),
        read_tree("(TOP (VP (VB time) (NP (NNS flies))))"),
    ]
    nbest = NBest.of(trees)
    heads = find_heads(nbest)
    for tree, start, end in zip(trees, nbest.bounds, nbest.bounds[1:], strict=False):
        alone = find_heads(tree)
        assert np.array_equal(heads.word[:, start:end], alone.word)
        assert np.array_equal(heads.child[:, start:end], np.where(alone.child < 0, -1, alone.child + start))
