import pickle

import numpy as np
import pytest
from toy_english import toy_treebank

import rerank
from rerank.learn.calibration import fit_curve, through_curve
from rerank.scoring.brackets import scored_brackets
from rerank.treebanks.sources import load_trees
from rerank.trees.brackets import write_tree


def test_a_curve_undoes_overconfidence_and_never_falls():
    random = np.random.default_rng(0)
    odds = random.uniform(-1, 12, 20_000)
    stated, chances = 1 / (1 + np.exp(-odds)), 1 / (1 + np.exp(-odds / 4))
    curve = fit_curve(stated, random.random(len(odds)) < chances)
    assert np.abs(through_curve(curve, stated) - chances).mean() < 0.015 and list(curve) == sorted(curve)


@pytest.mark.parametrize("first_stage", [False, True])
def test_brackets_are_right_as_often_as_they_say_even_when_lists_lack_the_answer(tmp_path, first_stage):
    def noisy(trees):
        texts = map(write_tree, trees)
        return load_trees(text.replace("(PP", "(UCP") for text in texts)

    dev, test = noisy(toy_treebank(200, 1)), noisy(toy_treebank(200, 2))
    rerank.train(toy_treebank(100), dev, preset="pcfg", jobs=1, output=tmp_path / "model")
    parser, cases = rerank.load(tmp_path / "model"), []
    for gold in test:
        phrases = pickle.loads(pickle.dumps(parser.parse(gold.words, first_stage=first_stage))).phrase_tree()
        wanted, found = (scored_brackets(tree, gold, ()) for tree in (gold, phrases.flat))
        cases += [(phrases[row].confidence, bracket in wanted) for bracket, row in found.items()]
    stated, right = np.mean(cases, axis=0)
    assert right < 0.9 and stated == pytest.approx(right, abs=0.04)
