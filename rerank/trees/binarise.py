"""Left-branching binarisation: X -> A B C becomes X -> @X C and @X -> A B.

Each span of the binarised tree is one *step*. A step keeps its unary chain whole, as the run of rows
from its top node to its bottom node.
"""

import numpy as np

from rerank.base.kernels import kernel
from rerank.trees.flat import END, LABEL, PARENT, START, FlatTree

PARTIAL_MARK = "@"


@kernel
def binarise(nodes: np.ndarray) -> np.ndarray:
    """Return int32 (steps, 5), children before parents, for one tree or several laid end to end.

    A step is its top node, bottom node, end, left step and right step. One over a single word ends in its
    tag and has children -1. A step of @X has X as its top and bottom node, and ends before X does.
    """
    steps = np.empty((2 * len(nodes), 5), np.int32)
    so_far = np.full(len(nodes), -1, np.int32)  # the step over the children of a node that are finished
    count = root = 0
    for tag in range(len(nodes)):
        if nodes[tag, PARENT] < 0:
            root = tag
        if tag + 1 < len(nodes) and nodes[tag + 1, PARENT] == tag - root:
            continue
        bottom, end, left, right = tag, nodes[tag, END], -1, -1
        while True:
            top = bottom
            while top > root and nodes[top - 1, START] == nodes[top, START] and nodes[top - 1, END] == end:
                top -= 1
            steps[count] = (top, bottom, np.int64(end), left, right)
            count += 1
            if top == root or nodes[bottom, END] > end:
                so_far[bottom] = count - 1
                break
            bottom = root + nodes[top, PARENT]
            left, right = so_far[bottom], count - 1
            if left < 0:
                so_far[bottom] = right
                break
    return steps[:count]


def labelled_spans(tree: FlatTree) -> list[tuple[int, int, tuple[str, ...]]]:
    """(start, end, labels from the top down) for each step. A one-word step's last label is its tag."""
    labels = [tree.names[label] for label in tree.nodes[:, LABEL].tolist()]
    starts, ends = tree.nodes[:, START].tolist(), tree.nodes[:, END].tolist()
    return [
        (
            starts[top],
            end,
            tuple(labels[top : bottom + 1]) if end == ends[top] else (PARTIAL_MARK + labels[top],),
        )
        for top, bottom, end, _, _ in binarise(tree.nodes).tolist()
    ]
