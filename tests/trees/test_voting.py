"""Confidences and fused trees, against counting the brackets of NLTK's trees."""

import random
from collections import Counter

import numpy as np
import pytest
from nltk import Tree

from rerank.trees.batch import ListBatch
from rerank.trees.brackets import read_tree
from rerank.trees.flat import FlatTree, NBest
from rerank.trees.interop import to_nltk
from rerank.trees.voting import fuse, tallies


def grown(rng, length):
    """Few labels, one of them a tag too, so that chains repeat a label."""
    if length == 1 and rng.random() < 0.7:
        return f"({rng.choice('AN')} w)"
    cut = rng.randrange(length)
    return f"({rng.choice('AB')} {' '.join(grown(rng, size) for size in (cut, length - cut) if size)})"


def brackets(tree: Tree, start=0, seen=None):
    """In preorder: (label, start, end, whether it is a tag, how many such came before)."""
    seen = Counter() if seen is None else seen
    bracket = tree.label(), start, start + len(tree.leaves()), isinstance(tree[0], str)
    found = [(*bracket, seen[bracket])]
    seen[bracket] += 1
    for child in () if bracket[3] else tree:
        found += brackets(child, start, seen)
        start += len(child.leaves())
    return found


@pytest.mark.parametrize("seed", range(30))
def test_votes_and_fusion(seed):
    rng, lists, probabilities = random.Random(seed), [], []
    for length in rng.choices(range(1, 5), k=3):
        lists.append(NBest.of([read_tree(f"(TOP {grown(rng, length)})") for _ in range(rng.randint(1, 6))]))
        probabilities.append(-np.sort(-np.random.default_rng(seed).dirichlet(np.ones(len(lists[-1])))))
    batch = ListBatch.of(lists)
    found = tallies(batch, np.arange(len(batch.owners)), np.concatenate(probabilities))
    for nbest, weights, tally in zip(lists, probabilities, found, strict=True):
        votes, each = Counter(), [brackets(to_nltk(tree)) for tree in nbest]
        for own, weight in zip(each, weights, strict=True):
            votes.update(dict.fromkeys(own, weight))
        assert tally["votes"][: len(each[0])] == pytest.approx([votes[bracket] for bracket in each[0]])
        nodes, shares = fuse(tally)
        fused = brackets(to_nltk(FlatTree(nbest.words, batch.names, nodes)))
        tags = {bracket[1]: bracket for bracket in sorted(votes, key=votes.get) if bracket[3]}
        assert set(fused) == {b for b in votes if votes[b] > 0.5 and not b[3]} | set(tags.values())
        assert sorted(shares) == pytest.approx(sorted(votes[bracket] for bracket in fused))
