"""The span network at parsing time: an encoder, and heads that score spans, their labels and tags."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rerank.base.batching import bounds_of
from rerank.neural.chart import best_spans
from rerank.neural.encoder import LstmEncoder
from rerank.neural.heads import Heads, SpanScores
from rerank.neural.pretrained.piece_encoder import PieceEncoder
from rerank.neural.runtime import refusing_damage
from rerank.trees.binarise import PARTIAL_MARK
from rerank.trees.flat import ROOT_LABEL, FlatTree, with_parents

Chain = tuple[str, ...]
BEST_TREE_THRESHOLD = 1e-4


class SpanNetwork:
    def __init__(
        self, encoder: LstmEncoder | PieceEncoder, heads: dict[str, Any], chains: list[Chain], tags: list[str]
    ) -> None:
        self.encoder, self.heads = encoder, Heads(heads, encoder.size, len(chains), len(tags))
        self.chains, self.tags, self.has_arcs = chains, tags, self.heads.has_arcs
        self._rooted = np.array([chain[:1] == (ROOT_LABEL,) for chain in chains])

    def score(self, sentences: Sequence[Sequence[str]], thresholds: np.ndarray) -> SpanScores:
        """Score each word, each whole sentence, and the spans that reach their sentence's threshold."""
        return self.heads(self.encoder(sentences), bounds_of(map(len, sentences)), thresholds)

    def best_tree(self, words: Sequence[str]) -> FlatTree:
        """The tree that the network scores highest, with no grammar."""
        for threshold in (BEST_TREE_THRESHOLD, 0.0):
            scores = self.score([words], np.array([threshold]))
            chain_logprob = scores.chain_logprob
            chain_logprob[:-1, self._rooted] = chain_logprob[-1, ~self._rooted] = -np.inf
            rows = best_spans(scores.spans, scores.potential + chain_logprob.max(axis=1))
            if len(rows):
                break
        chains = [self.chains[chain] for chain in chain_logprob[rows].argmax(axis=1)]
        tags = [self.tags[tag] for tag in scores.tag_logprob.argmax(axis=1)]
        return _tree(words, scores.spans[rows].tolist(), chains, tags)

    def with_layers(self, state: dict[str, Any]) -> "SpanNetwork":
        """With new weights in all but a pretrained encoder."""
        old = self.encoder
        encoder = (
            old.with_top(state["encoder"]) if isinstance(old, PieceEncoder) else LstmEncoder(state["encoder"])
        )
        return SpanNetwork(encoder, state["heads"], self.chains, self.tags)

    def state(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder.state(),
            "heads": self.heads.state,
            "chains": [list(chain) for chain in self.chains],
            "tags": self.tags,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "SpanNetwork":
        with refusing_damage("the network"):
            saved = state["encoder"]
            encoder = PieceEncoder.from_state(saved) if "pieces" in saved else LstmEncoder(saved)
            network = cls(encoder, state["heads"], list(map(tuple, state["chains"])), list(state["tags"]))
            network._check()
        return network

    def _check(self) -> None:
        labels = [*self.tags, *(label for chain in self.chains for label in chain)]
        if not all(isinstance(label, str) for label in labels) or len(set(self._rooted)) < 2:
            raise ValueError("its labels cannot make a tree")


def _tree(words: Sequence[str], spans: list[list[int]], chains: list[Chain], tags: list[str]) -> FlatTree:
    """Undo the binarisation of spans given in preorder."""
    names: dict[str, int] = {}
    nodes = [
        (names.setdefault(label, len(names)), start, end)
        for (start, end), chain in zip(spans, chains, strict=True)
        for label in (*chain, *[tags[start]] * (end == start + 1))
        if not label.startswith(PARTIAL_MARK) or label not in chain
    ]
    return FlatTree(words, tuple(names), with_parents(nodes))
