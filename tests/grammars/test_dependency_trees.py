"""Trees that agree with a dependency treebank."""

from dataclasses import replace

import pytest

from rerank.formats.conllu import read_conllu
from rerank.grammars.dependency_trees import agreeing_trees, disagreements
from rerank.trees.brackets import read_tree, write_tree

HIGH = "(TOP (S (NP (PRP I)) (VP (VBD ate) (NP (NN pizza)) (PP (IN with) (NP (NN cheese)))) (. .)))"
LOW = "(TOP (S (NP (PRP I)) (VP (VBD ate) (NP (NP (NN pizza)) (PP (IN with) (NP (NN cheese))))) (. .)))"


@pytest.mark.parametrize(("governor", "right", "wrong"), [(2, HIGH, LOW), (3, LOW, HIGH)])
def test_the_gold_arcs_choose_the_attachment(parser, tmp_path, governor, right, wrong):
    rows = f"I PRP 2 nsubj|ate VBD 0 root|pizza NN 2 obj|with IN 5 case|cheese NN {governor} obl|. . 2 punct"
    lines = ["# text = I ate pizza with cheese.", "1-2\tIate" + "\t_" * 8]
    for number, (word, tag, head, relation) in enumerate(map(str.split, rows.split("|")), 1):
        lines.append(f"{number}\t{word}\t_\t_\t{tag}\t_\t{head}\t{relation}\t_\t_")
    (tmp_path / "gold").write_text("\n".join(lines) + "\n\n")
    (gold,) = read_conllu(tmp_path / "gold")
    assert [disagreements(read_tree(tree), gold) for tree in (right, wrong)] == [0, 1]
    assert list(map(write_tree, agreeing_trees(parser, [gold]))) == [right]
    assert list(agreeing_trees(parser, [replace(gold, governors=[4, -1, 1, 0, 2, 1])])) == []
