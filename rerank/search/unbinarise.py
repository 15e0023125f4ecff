"""From derivations back to flat trees."""

import numpy as np

from rerank.base.kernels import in_place
from rerank.grammar.backbone import Backbone
from rerank.grammar.hypergraph import ITEM_END, ITEM_START, LEFT, NO_CHAIN, RIGHT, RULE, SYMBOL, Hypergraph


def unbinarise(backbone: Backbone, graph: Hypergraph, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and bounds of the trees, over `backbone.labels`."""
    sizes, bounds = np.zeros(len(graph.items) + 1, np.int32), np.zeros(len(roots) + 1, np.int32)
    _count_nodes(graph, len(backbone.labels), backbone.first_above, sizes)
    sizes[roots].cumsum(out=bounds[1:])
    nodes, stack = np.empty((bounds[-1], 4), np.int32), np.empty((sizes.max(), 2), np.int32)
    _write_trees(graph, roots, backbone.above, backbone.first_above, sizes, stack, nodes)
    return nodes, bounds


@in_place
def _count_nodes(graph: Hypergraph, labels: int, first_above: np.ndarray, sizes: np.ndarray) -> None:
    items, _, edges, _ = graph
    for item in range(len(items)):
        rule = edges[item, RULE]
        if rule >= 0 and edges[item, RIGHT] < 0:
            own = first_above[rule + 1] - first_above[rule]
        else:
            own = 1 if rule != NO_CHAIN and items[item, SYMBOL] < labels else 0
        sizes[item] = own + sizes[edges[item, LEFT]] + sizes[edges[item, RIGHT]]


@in_place
def _write_trees(
    graph: Hypergraph,
    roots: np.ndarray,
    above: np.ndarray,
    first_above: np.ndarray,
    sizes: np.ndarray,
    stack: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """`stack` holds the right children still to write, and their parents."""
    items, _, edges, _ = graph
    row = 0
    for item in roots:
        top, first_word, parent, depth = row, items[item, ITEM_START], -1, 0
        while item >= 0:
            rule, left, right = edges[item, RULE], edges[item, LEFT], edges[item, RIGHT]
            for k in range(sizes[item] - sizes[left] - sizes[right]):
                nodes[row, 0] = (
                    above[first_above[rule] + k] if rule >= 0 and right < 0 else items[item, SYMBOL]
                )
                nodes[row, 1], nodes[row, 2], nodes[row, 3] = (
                    items[item, ITEM_START] - first_word,
                    items[item, ITEM_END] - first_word,
                    parent,
                )
                parent = row - top
                row += 1
            if right >= 0:
                stack[depth, 0], stack[depth, 1] = right, parent
                depth += 1
            item = left
            if item < 0 and depth:
                depth -= 1
                item, parent = stack[depth, 0], stack[depth, 1]
