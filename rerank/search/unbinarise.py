"""From derivations back to flat trees."""

import numpy as np

from rerank.base.kernels import kernel
from rerank.grammar.backbone import Backbone
from rerank.grammar.hypergraph import ITEM_END, ITEM_START, LEFT, NO_CHAIN, RIGHT, RULE, SYMBOL, Hypergraph


@kernel
def _write_trees(
    graph: Hypergraph, roots: np.ndarray, labels: int, above: np.ndarray, first_above: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    items, _, edges, _ = graph
    sizes = np.zeros(len(items) + 1, np.int32)
    for item in range(len(items)):
        rule = edges[item, RULE]
        if rule >= 0 and edges[item, RIGHT] < 0:
            own = first_above[rule + 1] - first_above[rule]
        else:
            own = 1 if rule != NO_CHAIN and items[item, SYMBOL] < labels else 0
        sizes[item] = own + sizes[edges[item, LEFT]] + sizes[edges[item, RIGHT]]
    bounds = np.zeros(len(roots) + 1, np.int32)
    for rank in range(len(roots)):
        bounds[rank + 1] = bounds[rank] + sizes[roots[rank]]
    nodes = np.empty((bounds[-1], 4), np.int32)
    # Right children still to write, and their parents.
    stack = np.empty((items[roots[0], ITEM_END] + 1, 2), np.int32)
    row = 0
    for rank in range(len(roots)):
        item, parent, depth = roots[rank], -1, 0
        while item >= 0:
            rule, left, right = edges[item, RULE], edges[item, LEFT], edges[item, RIGHT]
            for k in range(sizes[item] - sizes[left] - sizes[right]):
                nodes[row, 0] = (
                    above[first_above[rule] + k] if rule >= 0 and right < 0 else items[item, SYMBOL]
                )
                nodes[row, 1], nodes[row, 2], nodes[row, 3] = (
                    items[item, ITEM_START],
                    items[item, ITEM_END],
                    parent,
                )
                parent = row - bounds[rank]
                row += 1
            if right >= 0:
                stack[depth, 0], stack[depth, 1] = right, parent
                depth += 1
            item = left
            if item < 0 and depth:
                depth -= 1
                item, parent = stack[depth, 0], stack[depth, 1]
    return nodes, bounds


def unbinarise(backbone: Backbone, graph: Hypergraph, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and bounds of an n-best list over `backbone.labels`."""
    return _write_trees(graph, roots, len(backbone.labels), backbone.above, backbone.first_above)
