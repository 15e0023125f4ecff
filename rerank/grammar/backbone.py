"""The unannotated symbols and rules of a treebank, which every grammar of a model shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rerank.base.batching import owners_of
from rerank.grammar.hypergraph import ENTRY, LEFT, NO_CHAIN, RIGHT, RULE, UNSEEN, WORD, Hypergraph
from rerank.trees.batch import Lists
from rerank.trees.binarise import PARTIAL_MARK, binarise
from rerank.trees.flat import END, LABEL, ROOT_LABEL, START, FlatTree, join_trees, tag_mask

UNSEEN_LOG_PROBABILITY = -15.0  # a little below a rule seen once in a large treebank
MAX_LABELS = 4000


class Backbone:
    """Symbols are numbered tags, then phrases, then one partial symbol @X for each phrase X.

    Rules are numbered binary first, then whole unary chains. A *step* is what stands between a span's lower
    and upper item: step s is "no chain over symbol s", and the chains follow.
    """

    def __init__(
        self, tags: Sequence[str], phrases: Sequence[str], binary: np.ndarray, chains: Sequence[Sequence[int]]
    ) -> None:
        self.tags, self.phrases = tuple(tags), tuple(phrases)
        self.labels = self.tags + self.phrases
        self.names = self.labels + tuple(PARTIAL_MARK + phrase for phrase in phrases)
        self.root = len(tags) + self.phrases.index(ROOT_LABEL)
        self.binary = binary.astype(np.int32)  # (rules, 3): parent, left, right
        self.chains = [tuple(chain) for chain in chains]  # symbols from the top down
        unary = np.array([(chain[0], chain[-1], -1) for chain in chains], np.int32).reshape(-1, 3)
        self.rules = np.concatenate([self.binary, unary])
        self._chain_rule = {chain: rule for rule, chain in enumerate(self.chains, len(binary))}

        size = len(self.names)
        self.step_symbols = [(symbol,) for symbol in range(size)] + self.chains
        step_rules = [NO_CHAIN] * size + list(self._chain_rule.values())
        self.steps = np.array(  # (steps, 3): upper symbol, lower symbol, rule
            [(step[0], step[-1], rule) for step, rule in zip(self.step_symbols, step_rules, strict=True)],
            np.int32,
        )
        # The labels that chain rule r puts above its lower item are above[first_above[r]:first_above[r + 1]].
        self.above = np.array([symbol for chain in self.chains for symbol in chain[:-1]], np.int32)
        sizes = [0] * (len(binary) + 1) + [len(chain) - 1 for chain in self.chains]
        self.first_above = np.cumsum(sizes, dtype=np.int32)

        # Pairs with tags in the same places stay together, so that the chart's branches are predictable.
        children = self.binary[:, 1:].astype(np.int64)
        kinds = (children < len(tags)) @ np.array([1, 2])
        _, examples, pair = np.unique((kinds * size + children[:, 0]) * size + children[:, 1], True, True)
        self.pairs = np.ascontiguousarray(self.binary[examples, 1:])
        self.pair_of = np.full((size, size), -1, np.int32)
        self.pair_of[self.pairs[:, 0], self.pairs[:, 1]] = np.arange(len(self.pairs))
        self.rule_of = np.full((size, len(self.pairs) + 1), UNSEEN, np.int32)  # a spare column for pair -1
        self.rule_of[self.binary[:, 0], pair] = np.arange(len(binary))

    @classmethod
    def of(cls, trees: Sequence[FlatTree]) -> "Backbone":
        names, nodes, _ = join_trees(trees)
        is_tag = tag_mask(nodes)
        tags, phrases = ([names[k] for k in np.unique(nodes[rows, LABEL])] for rows in (is_tag, ~is_tag))
        upper, lower, left, right, chains = cls(tags, phrases, np.empty((0, 3)), [])._steps(names, nodes)[:5]
        binary = np.column_stack([lower, upper[left], upper[right]])[left >= 0]
        return cls(tags, phrases, np.unique(binary, axis=0), sorted(set(chains.values())))

    def _steps(self, names: tuple[str, ...], nodes: np.ndarray) -> tuple[Any, ...]:
        """For each binarised step: upper and lower symbol, left and right step, chain, start and end."""
        as_tag = {tag: symbol for symbol, tag in enumerate(self.tags)}
        as_phrase = {phrase: symbol for symbol, phrase in enumerate(self.phrases, len(self.tags))}
        table = np.array([(as_phrase.get(name, -1), as_tag.get(name, -1)) for name in names])
        symbols = table[nodes[:, LABEL], tag_mask(nodes).astype(int)]
        top, bottom, end, left, right = binarise(nodes).T
        partial = ((end < nodes[top, END]) & (symbols[top] >= 0)) * len(self.phrases)
        listed = symbols.tolist()
        chained = np.flatnonzero(top < bottom)
        runs = zip(chained.tolist(), top[chained].tolist(), bottom[chained].tolist(), strict=True)
        chains = {step: tuple(listed[first : last + 1]) for step, first, last in runs}
        return symbols[top] + partial, symbols[bottom] + partial, left, right, chains, nodes[top, START], end

    def derive(
        self, lists: Lists, entries: np.ndarray, log_weights: np.ndarray
    ) -> tuple[Hypergraph, np.ndarray]:
        """The derivations of all the trees, with words counted through the batch, and the root of each.

        entries, log_weights: (words, tags), from the lexicon.
        """
        nodes, rows = lists.nodes.copy(), lists.bounds[lists.first_candidate]
        nodes[:, START : END + 1] += lists.first_word[owners_of(rows), None]
        upper, lower, left, right, chains, start, end = self._steps(lists.names, nodes)
        count, is_word = len(upper), left < 0
        items = np.stack([np.column_stack([layer, start, end]) for layer in (lower, upper)], axis=1)
        edges = np.full((count, 2, 4), -1, np.int32)
        edges[:, 0, RULE] = np.where(
            is_word, WORD, self.rule_of[lower, self.pair_of[upper[left], upper[right]]]
        )
        edges[(lower < 0) | (~is_word & (np.minimum(upper[left], upper[right]) < 0)), 0, RULE] = UNSEEN
        edges[~is_word, 0, LEFT], edges[~is_word, 0, RIGHT] = 2 * left[~is_word] + 1, 2 * right[~is_word] + 1
        edges[:, 1, RULE], edges[:, 1, LEFT] = NO_CHAIN, 2 * np.arange(count)
        edges[list(chains), 1, RULE] = [self._chain_rule.get(chain, UNSEEN) for chain in chains.values()]
        bonus = np.zeros((count, 2), np.float32)
        leaves = start[is_word], lower[is_word]
        edges[is_word, 0, ENTRY], bonus[is_word, 0] = entries[leaves], log_weights[leaves]
        bonus[edges[:, :, RULE] == UNSEEN] = UNSEEN_LOG_PROBABILITY
        is_root = np.ones(count, bool)
        is_root[left[~is_word]] = is_root[right[~is_word]] = False
        graph = Hypergraph(
            np.maximum(items, 0).reshape(-1, 3).astype(np.int32),
            np.arange(2 * count + 1, dtype=np.int32),
            edges.reshape(-1, 4),
            bonus.ravel(),
        )
        return graph, (2 * np.flatnonzero(is_root) + 1).astype(np.int32)

    def state(self) -> dict[str, Any]:
        return {
            "tags": list(self.tags),
            "phrases": list(self.phrases),
            "binary": self.binary,
            "chains": self.chains,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Backbone":
        tags, phrases, binary, chains = (state[key] for key in ("tags", "phrases", "binary", "chains"))
        labels, symbols = len(tags) + len(phrases), len(tags) + 2 * len(phrases)
        sound = (
            0 < len(tags) < labels <= MAX_LABELS
            and all(isinstance(label, str) for label in [*tags, *phrases])
            and binary.shape[1:] == (3,)
            and binary.dtype == np.int32
            and ((binary >= (len(tags), 0, 0)) & (binary < (symbols, symbols, labels))).all()
            and all(
                left < labels or left - parent in (0, len(phrases)) for parent, left, _ in binary.tolist()
            )
            and all(len(chain) > 1 and min(chain[:-1]) >= len(tags) for chain in chains)
            and all(isinstance(symbol, int) and 0 <= symbol < labels for chain in chains for symbol in chain)
        )
        if not sound:
            raise ValueError("the rules do not fit the symbols")
        return cls(tags, phrases, binary, chains)
