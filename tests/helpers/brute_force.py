"""Every tree of a short sentence, listed in float64 from a grammar's tables, with no kernel."""

import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np


class Edge(NamedTuple):
    """A step (a unary chain from the top down, or a lone symbol), a binary rule or a tag, over a span."""

    kind: str  # "step", "rule" or "tag"
    symbols: tuple[int, ...]
    start: int
    end: int
    split: int = -1

    @property
    def item(self):
        return self.kind == "step", self.symbols[0], self.start, self.end


class Subtree(NamedTuple):
    text: str
    vector: np.ndarray  # its probability under each substate of its top symbol
    edges: tuple[Edge, ...]

    @property
    def logprob(self):
        return math.log(self.vector[0])


def rule_tables(backbone, grammar):
    """For each rule, P(A_x -> B_y C_z) as [x, y, z]. A chain has only z = 0."""
    tables = []
    for rule, symbols in enumerate(backbone.rules.tolist()):
        table = np.zeros([grammar.sizes[symbol] if symbol >= 0 else 1 for symbol in symbols])
        for row in range(grammar.first_row[rule], grammar.first_row[rule + 1]):
            table[:, *grammar.children[row]] += grammar.weights[row, : len(table)]
        tables.append(table)
    return tables


def word_vectors(backbone, lexicon, grammar, words):
    """[position][tag][x] is P(word | tag_x)."""
    entries, log_weights, _ = lexicon.look_up([words])
    return [
        [
            grammar.affinity[entries[position, tag], : grammar.sizes[tag]].astype(float)
            * math.exp(log_weights[position, tag])
            for tag in range(len(backbone.tags))
        ]
        for position in range(len(words))
    ]


class Enumeration:
    def __init__(self, backbone, lexicon, grammar, words):
        self.backbone, self.words = backbone, words
        self.tables = rule_tables(backbone, grammar)
        self.leaves = word_vectors(backbone, lexicon, grammar, words)
        self.lower, self.upper = cache(self._lower), cache(self._upper)
        self.trees = {tree.text: tree for tree in self.upper(backbone.root, 0, len(words))}
        assert len(self.trees) == len(self.upper(backbone.root, 0, len(words)))
        self.total = sum(tree.vector[0] for tree in self.trees.values())
        self.posteriors = defaultdict(float)
        for tree in self.trees.values():
            for edge in tree.edges:
                self.posteriors[edge] += tree.vector[0] / self.total

    def _bracketed(self, symbols, text):
        for symbol in reversed(symbols):
            if symbol < len(self.backbone.labels):
                text = f"({self.backbone.labels[symbol]} {text})"
        return text

    def _lower(self, symbol, start, end):
        if symbol < len(self.backbone.tags):
            text, edge = self._bracketed([symbol], self.words[start]), Edge("tag", (symbol,), start, end)
            return [Subtree(text, self.leaves[start][symbol], (edge,))] if end == start + 1 else []
        return [
            Subtree(
                self._bracketed([symbol], f"{left.text} {right.text}"),
                table @ right.vector @ left.vector,
                (Edge("rule", tuple(rule), start, end, split), *left.edges, *right.edges),
            )
            for rule, table in zip(self.backbone.binary.tolist(), self.tables, strict=False)
            if rule[0] == symbol
            for split in range(start + 1, end)
            for left in self.upper(rule[1], start, split)
            for right in self.upper(rule[2], split, end)
        ]

    def _upper(self, symbol, start, end):
        chains = zip(self.backbone.chains, self.tables[len(self.backbone.binary) :], strict=True)
        found = [
            Subtree(
                self._bracketed(chain[:-1], below.text),
                below.vector if table is None else table[:, :, 0] @ below.vector,
                (Edge("step", chain, start, end), *below.edges),
            )
            for chain, table in [((symbol,), None), *chains]
            if chain[0] == symbol
            for below in self.lower(chain[-1], start, end)
        ]
        return [tree for tree in found if tree.vector.any()]


def posterior_scores(enumerations, least):
    """{tree: (variational, max_rule, span_posterior)} under a product. No posterior is below `least`."""
    first, edge_scores = enumerations[0], defaultdict(lambda: np.zeros(3))
    for enumeration in enumerations:
        items = defaultdict(float)
        for edge in first.posteriors:
            items[edge.item] += max(enumeration.posteriors.get(edge, 0), least)
        for edge in first.posteriors:
            own, gain = max(enumeration.posteriors.get(edge, 0), least), 0
            if edge.kind == "rule" and edge.symbols[0] < len(first.backbone.labels):
                gain = items[edge.item] - 0.5
            elif edge.kind == "step" and len(edge.symbols) > 1:
                gain = own - 0.5
            edge_scores[edge] += np.array([math.log(own / items[edge.item]), math.log(own), gain])
    return {
        text: sum(edge_scores[edge] for edge in tree.edges) / len(enumerations)
        for text, tree in first.trees.items()
    }
