"""What the candidates of one list agree on: bracket confidences, and fusion into one tree.

Fusion follows Choe, McClosky and Charniak (2015), "Syntactic Parse Fusion". A bracket with more than half
of the votes cannot cross another such bracket, since some candidate holds both, so no chart is needed.
"""

import numpy as np

from rerank.trees.flat import END, LABEL, PARENT, START, FlatTree, NBest, tag_mask


def _votes(nbest: NBest, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(bracket, votes): the bracket of each node of the list, and the summed weight of each bracket.

    The second NP of a unary chain NP -> NP is another bracket than the first, and a tag is never a phrase.
    """
    nodes, size = nbest.nodes.astype(np.int64), len(nbest.words) + 1
    first = {name: label for label, name in reversed(list(enumerate(nbest.names)))}
    label = np.array([first[name] for name in nbest.names])[nodes[:, LABEL]]
    key = ((label * 2 + tag_mask(nodes)) * size + nodes[:, START]) * size + nodes[:, END]
    candidate = np.repeat(np.arange(len(nbest)), np.diff(nbest.bounds))
    order = np.argsort(key, kind="stable")
    rows = np.arange(len(order))
    repeats = np.r_[False, (np.diff(key[order]) == 0) & (np.diff(candidate[order]) == 0)]
    copy = np.empty_like(key)
    copy[order] = rows - np.maximum.accumulate(np.where(repeats, 0, rows))
    bracket = np.unique(key * (copy.max() + 1) + copy, return_inverse=True)[1]
    return bracket, np.bincount(bracket, weights[candidate] / weights.sum())


def confidences(nbest: NBest, probabilities: np.ndarray) -> np.ndarray:
    """For each row of `nbest.nodes`, the share of the probability on candidates that have that bracket."""
    bracket, votes = _votes(nbest, probabilities)
    return np.minimum(votes[bracket], 1.0)


def fuse(nbest: NBest, probabilities: np.ndarray) -> FlatTree:
    """The tree of the brackets with more than half of the votes, over each word's most voted tag."""
    bracket, votes = _votes(nbest, probabilities)
    nodes, is_tag = nbest.nodes, tag_mask(nbest.nodes)
    rows = np.unique(bracket, return_index=True)[1]  # one node to stand for each bracket

    tags = rows[is_tag[rows]]
    tags = tags[np.lexsort((tags, -votes[bracket[tags]], nodes[tags, START]))]
    tags = tags[np.unique(nodes[tags, START], return_index=True)[1]]
    phrases = rows[~is_tag[rows] & (votes > 0.5 + 1e-9) & (nodes[rows, PARENT] >= 0)]

    # Brackets over the same words are stacked by their mean height in the candidates' unary chains.
    every_row = np.arange(len(nodes))
    chain_ends = np.r_[(np.diff(nodes[:, START]) != 0) | (np.diff(nodes[:, END]) != 0), True] | is_tag
    height = np.minimum.accumulate(np.where(chain_ends, every_row, len(nodes))[::-1])[::-1] - every_row
    weight = np.repeat(probabilities, np.diff(nbest.bounds))
    height_sums = np.bincount(bracket, weight * height)[bracket[phrases]]
    stacking = np.r_[-np.inf, -height_sums / votes[bracket[phrases]], np.full(len(tags), np.inf)]

    fused = nodes[np.r_[0, phrases, tags]]
    fused = fused[np.lexsort((stacking, -fused[:, END], fused[:, START]))]
    _link_parents(fused)
    return FlatTree(nbest.words, nbest.names, fused)


def _link_parents(nodes: np.ndarray) -> None:
    starts, ends = nodes[:, START].tolist(), nodes[:, END].tolist()
    ancestors = [0]
    for row in range(1, len(nodes)):
        while ends[ancestors[-1]] <= starts[row]:
            ancestors.pop()
        nodes[row, PARENT] = ancestors[-1]
        ancestors.append(row)
