"""Left-branching binarisation: X -> A B C becomes X -> @X C and @X -> A B.

Each span of the binarised tree is one *step*. A step keeps its unary chain whole, as the run of rows
from its top node to its bottom node.
"""

from collections.abc import Sequence

import numpy as np

from rerank.base.kernels import kernel
from rerank.trees.flat import END, LABEL, PARENT, START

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


def chains_of(
    names: Sequence[str], nodes: np.ndarray, steps: np.ndarray
) -> tuple[list[tuple[str, ...]], np.ndarray]:
    """The different chains of phrase labels, from the top down, and which of them each step has."""
    top, bottom, end, left, _ = steps.T
    is_partial, sizes = end != nodes[top, END], bottom - top + (left >= 0)
    keys, rows, depth = is_partial.astype(np.int64), np.arange(len(steps)), 0
    while len(rows := rows[sizes[rows] > depth]):  # each key numbers a chain's first labels
        longer = np.unique(keys[rows] * len(names) + nodes[top[rows] + depth, LABEL], return_inverse=True)[1]
        keys[rows], depth = keys.max() + 1 + longer, depth + 1
    _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
    chains = [
        tuple(
            PARTIAL_MARK * int(is_partial[k]) + names[label] for label in nodes[top[k] :][: sizes[k], LABEL]
        )
        for k in examples
    ]
    return chains, numbers
