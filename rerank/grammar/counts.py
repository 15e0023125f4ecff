"""Expected counts of a grammar's substates: estimating from them, splitting and merging them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rerank.grammar.backbone import Backbone
from rerank.grammar.hypergraph import Hypergraph
from rerank.grammar.lexicon import RARE, Lexicon
from rerank.grammar.substates import Grammar, padded
from rerank.trees.batch import ListBatch
from rerank.trees.flat import FlatTree

TREES_A_BATCH = 64
TINY = 1e-20


class Smoothing(NamedTuple):
    rules: float  # the share of a rule's probability that comes from the mean over the parent's substates
    words: float  # the same for a word
    word_prior: float  # how many tokens a word's class counts as when it shares out the word's substates
    class_prior: float


NO_SMOOTHING = Smoothing(0, 0, 0, 0)


def summing(groups: np.ndarray, size: int) -> csr_array:
    """The matrix that adds up the rows of a table by group."""
    return csr_array(
        (np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (size, len(groups))
    )


class Corpus:
    """Gold trees as derivations, in shuffled batches, with the lexicon made from them."""

    def __init__(self, trees: Sequence[FlatTree], backbone: Backbone, lexicon: Lexicon | None = None) -> None:
        self.backbone = backbone
        self.lexicon = lexicon = lexicon or Lexicon.train(trees, backbone.tags)
        self.batches: list[tuple[Hypergraph, np.ndarray]] = []
        order = np.random.default_rng(0).permutation(len(trees))
        for batch in np.array_split(order, -(-len(trees) // TREES_A_BATCH)):
            some = ListBatch.of_trees([trees[k] for k in batch])
            self.batches.append(backbone.derive(some, *lexicon.look_up(some.sentences)[:2]))
        self.wider, self.depth, self.members = _class_tree(lexicon)
        self.by_tag = summing(lexicon.tags, lexicon.tag_count)


def _class_tree(lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray, csr_array]:
    """Each entry's next wider entry and depth, and the matrix that adds rare words to their classes."""
    size = len(lexicon.tags)
    tags = lexicon.tags.tolist()
    entry_of = {
        (context, tags[entry]): entry
        for context in lexicon.contexts
        for entry in range(size)[lexicon.entries(context)]
    }
    wider, depth = np.zeros(size, int), np.zeros(size, int)
    links: list[tuple[int, int, float]] = []
    for context, first in zip(lexicon.contexts, lexicon.first_entry.tolist(), strict=False):
        if not lexicon.is_word[first]:
            continue
        own, classes = lexicon.entries(context), lexicon.known_classes(context)
        seen = float(lexicon.counts[own].sum())
        for entry in range(size)[own]:
            chain = [entry_of[name, tags[entry]] for name in classes if (name, tags[entry]) in entry_of]
            links += [(entry, entry, 1), *((member, entry, 1 / seen) for member in chain if seen <= RARE)]
            for level, (above, below) in enumerate(zip(chain, [*chain[1:], entry], strict=True), 1):
                wider[below], depth[below] = above, level
    rows, columns, shares = zip(*links, strict=True)
    return wider, depth, csr_array((np.array(shares, np.float32), (rows, columns)), (size, size))


@dataclass(frozen=True)
class Counts:
    """Laid out as a `Grammar` is, with counts in place of probabilities."""

    corpus: Corpus
    sizes: np.ndarray
    rules: np.ndarray  # (rows,): the rule of each row, ascending
    children: np.ndarray
    rows: np.ndarray
    entries: np.ndarray

    @property
    def parents(self) -> np.ndarray:
        return self.corpus.backbone.rules[self.rules, 0]

    def totals(self) -> np.ndarray:
        """(symbols, width): how often each substate occurs."""
        totals = summing(self.parents, len(self.sizes)) @ self.rows
        totals[: self.corpus.lexicon.tag_count] = self.corpus.by_tag @ self.entries
        return totals

    def estimate(self, smoothing: Smoothing) -> Grammar:
        totals, parents = self.totals(), self.parents
        occurs = (totals > TINY).astype(np.float32)
        even = occurs / np.maximum(occurs.sum(axis=1, keepdims=True), 1)
        weights = padded(self.rows)
        weights *= (occurs / np.maximum(totals, TINY))[parents]
        affinity = padded(self._affinity(totals, smoothing))
        for table, owners, share in (
            (weights, parents, smoothing.rules),
            (affinity, self.corpus.lexicon.tags, smoothing.words),
        ):
            if share:
                mean = table.sum(axis=1, keepdims=True)
                table *= 1 - share
                table += mean * (share * even)[owners]
            table[table < TINY] = 0  # denormal numbers are slow on some processors
        first_row = np.searchsorted(self.rules, np.arange(len(self.corpus.backbone.rules) + 1)).astype(
            np.int32
        )
        return Grammar(self.sizes, first_row, self.children, weights, affinity)

    def _affinity(self, totals: np.ndarray, smoothing: Smoothing) -> np.ndarray:
        """P(x | entry) / P(x | tag), each entry leaning on the next wider one."""
        corpus, lexicon = self.corpus, self.corpus.lexicon
        overall = totals / np.maximum(totals.sum(axis=1, keepdims=True), TINY)
        priors = (
            np.where(lexicon.is_word, smoothing.word_prior, smoothing.class_prior).astype(np.float32) + TINY
        )
        shares = corpus.members @ self.entries
        for depth in range(corpus.depth.max() + 1):
            level = np.flatnonzero(corpus.depth == depth)
            wider = shares[corpus.wider[level]] if depth else overall[lexicon.tags[level]]
            mixed = shares[level] + priors[level, None] * wider
            shares[level] = mixed / np.maximum(mixed.sum(axis=1, keepdims=True), TINY)
        return shares * ((overall > TINY) / np.maximum(overall, TINY))[lexicon.tags]

    def without_rows_under(self, count: float | np.ndarray) -> "Counts":
        keep = self.rows.sum(axis=1) >= count
        return replace(self, rules=self.rules[keep], children=self.children[keep], rows=self.rows[keep])

    def split(self, random: np.random.Generator, noise: float) -> "Counts":
        """Substate x of every symbol but the root becomes 2x and 2x + 1."""
        backbone = self.corpus.backbone
        sizes = self.sizes * 2
        sizes[backbone.root] = 1
        limits = np.append(sizes, 1)[backbone.rules[self.rules, 1:]]
        children = 2 * self.children[:, None].astype(int) + np.array([(0, 0), (1, 1), (0, 1), (1, 0)])
        exists = (children < limits[:, None]).all(axis=2)
        source = np.nonzero(exists)[0]

        def doubled(table: np.ndarray, owners: np.ndarray) -> np.ndarray:
            halves = np.repeat(table[:, : self.sizes.max()], 2, axis=1)
            halves *= (np.arange(halves.shape[1]) < sizes[:, None])[owners] * (self.sizes / sizes)[
                owners, None
            ]
            return padded(halves * (1 + noise * (2 * random.random(halves.shape, np.float32) - 1)))

        rows = doubled(
            (self.rows / exists.sum(axis=1, keepdims=True, dtype=np.float32))[source], self.parents[source]
        )
        entries = doubled(self.entries, self.corpus.lexicon.tags)
        return Counts(
            self.corpus, sizes, self.rules[source], children[exists].astype(np.uint8), rows, entries
        )

    def project(self, target: np.ndarray) -> "Counts":
        """Add up substates: x of symbol s becomes target[s, x]. target: (symbols, width), padded by 0."""
        sizes = (target.max(axis=1) + 1).astype(np.int32)
        child_symbols = self.corpus.backbone.rules[self.rules, 1:]
        children = np.where(child_symbols < 0, 0, target[child_symbols, self.children])
        rules, children, row = distinct_rows(self.rules, children)

        def gathered(table: np.ndarray, owners: np.ndarray) -> np.ndarray:
            result = padded(np.zeros((len(table), sizes.max())))
            for symbol in np.unique(owners):
                own = owners == symbol
                result[own] = table[own] @ np.eye(result.shape[1], dtype=np.float32)[target[symbol]]
            return result

        rows = gathered(summing(row, len(rules)) @ self.rows, self.corpus.backbone.rules[rules, 0])
        return Counts(
            self.corpus, sizes, rules, children, rows, gathered(self.entries, self.corpus.lexicon.tags)
        )


def distinct_rows(rules: np.ndarray, children: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct (rule, y, z) in a grammar's order, and where each given one is among them."""
    y, z = children.astype(np.int64).T
    # By diagonals, so that neighbouring rows seldom wait to add to the same outside score.
    keys = (rules.astype(np.int64) << 16) + ((z - y) % 256 << 8) + y
    _, examples, row = np.unique(keys, True, True)
    return rules[examples], np.ascontiguousarray(children[examples], np.uint8), row
