"""Additive scores for a forest's edges, from their posteriors under the grammars of a product."""

import math

import numpy as np

from rerank.base.kernels import in_place
from rerank.grammar.backbone import MAX_LABELS
from rerank.grammar.hypergraph import ITEM_END, LEFT, RIGHT, RULE, SYMBOL, Hypergraph

# variational: log P(edge | its item). A distribution over trees, whose best 50 are the most varied.
# max_rule: log P(edge), whose best tree is the more accurate (both: Petrov and Klein 2007).
# span_posterior: for each bracket, its posterior less a half, so the sum is the expected gain in brackets.
EDGE_COLUMNS = ("variational", "max_rule", "span_posterior")
LEAST_POSTERIOR = 1e-7
_OUTSIDE_FOREST = (-4.0, -10.0, -0.25)


def edge_scores(forest: Hypergraph, posteriors: np.ndarray, labels: int) -> np.ndarray:
    """float64 (EDGE_COLUMNS, edges), averaged over grammars. posteriors: float32 (grammars, edges)."""
    scores = np.zeros((len(EDGE_COLUMNS), len(forest.edges)))
    _fill_scores(forest, posteriors, labels, scores)
    return scores


@in_place
def _fill_scores(forest: Hypergraph, posteriors: np.ndarray, labels: int, scores: np.ndarray) -> None:
    items, first_edge, edges, _ = forest
    grammars = len(posteriors)
    for item in range(len(items)):
        first, last = first_edge[item], first_edge[item + 1]
        item_product, item_mean = 1.0, 0.0
        for grammar in range(grammars):
            own = 0.0
            for edge in range(first, last):
                own += max(posteriors[grammar, edge] + 0.0, LEAST_POSTERIOR)
            item_product *= own
            item_mean += own / grammars
        log_item = math.log(item_product) / grammars
        for edge in range(first, last):
            product, mean = 1.0, 0.0
            for grammar in range(grammars):
                product *= max(posteriors[grammar, edge] + 0.0, LEAST_POSTERIOR)
                mean += posteriors[grammar, edge] / grammars
            scores[1, edge] = log_item if last == first + 1 else math.log(product) / grammars
            scores[0, edge] = scores[1, edge] - log_item
            if edges[edge, RULE] >= 0 and items[item, SYMBOL] < labels:
                scores[2, edge] = (item_mean if edges[edge, RIGHT] >= 0 else mean) - 0.5


def looked_up(forest: Hypergraph, scores: np.ndarray, trees: Hypergraph) -> np.ndarray:
    """The forest's scores for the edges of given trees, with a fixed penalty for those that it lacks."""
    size = int(trees.items[:, ITEM_END].max()) + 1
    known, wanted = _anchored_rules(forest, size), _anchored_rules(trees, size)
    order = np.argsort(known)
    nearest = order.take(np.searchsorted(known[order], wanted), mode="clip")
    return np.column_stack([scores, _OUTSIDE_FOREST]).take(np.where(known[nearest] == wanted, nearest, -1), 1)


def _anchored_rules(graph: Hypergraph, size: int) -> np.ndarray:
    """One number for each edge's rule, symbol, start, split and end. Positions are less than `size`."""
    symbol, start, end = graph.items[graph.heads].T
    split = np.where(graph.edges[:, LEFT] < 0, 0, graph.items[graph.edges[:, LEFT], ITEM_END])
    rule = graph.edges[:, RULE].astype(np.int64) * 2 * MAX_LABELS + symbol
    return ((rule * size + start) * size + split) * size + end
