"""The span network at parsing time: an encoder, and heads that score spans, their labels and tags."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rerank.neural.chart import best_spans, open_spans, span_marginals
from rerank.neural.encoder import LstmEncoder
from rerank.neural.pretrained.piece_encoder import PieceEncoder
from rerank.neural.runtime import Graph, refusing_damage
from rerank.trees.binarise import PARTIAL_MARK
from rerank.trees.flat import END, ROOT_LABEL, FlatTree

Chain = tuple[str, ...]
BEST_TREE_THRESHOLD = 1e-4
SPANS_AT_ONCE = 8192  # each takes kilobytes in the chain head, which ONNX Runtime never gives back


class SpanScores(NamedTuple):
    """A tree scores `potential + chain_logprob` for each binarised span, plus its `tag_logprob`s."""

    spans: np.ndarray  # int32 (m, 2): start and end, sorted by width and then start
    marginal: np.ndarray  # float32 (m,): probability that the span is in the tree
    potential: np.ndarray  # float32 (m,)
    chain_logprob: np.ndarray  # float32 (m, chains), given that the span is in the tree
    tag_logprob: np.ndarray  # float32 (n, tags)


class SpanNetwork:
    def __init__(
        self,
        encoder: LstmEncoder | PieceEncoder,
        span_head: Graph,
        chain_head: Graph,
        chains: list[Chain],
        tags: list[str],
    ) -> None:
        self._encoder, self._span_head, self._chain_head = encoder, span_head, chain_head
        self.chains, self.tags = chains, tags
        self._rooted = np.array([chain[:1] == (ROOT_LABEL,) for chain in chains])

    def score(self, words: Sequence[str], threshold: float) -> SpanScores:
        """Score each word, the whole sentence, and the spans whose probability reaches `threshold`."""
        potential, starts, ends, tag_logprob = self._span_head(states=self._encoder(words))
        marginal = np.zeros(potential.shape, np.float32)
        span_marginals(potential, len(words), marginal)
        spans, scores = open_spans(potential, marginal, float(threshold))
        chain_logprob = np.empty((len(spans), len(self.chains)), np.float32)
        for first in range(0, len(spans), SPANS_AT_ONCE):
            some = slice(first, first + SPANS_AT_ONCE)
            (chain_logprob[some],) = self._chain_head(starts=starts, ends=ends, spans=spans[some])
        return SpanScores(spans, scores[1], scores[0], chain_logprob, tag_logprob)

    def best_tree(self, words: Sequence[str]) -> FlatTree:
        """The tree that the network scores highest, with no grammar."""
        for threshold in (BEST_TREE_THRESHOLD, 0):
            scores = self.score(words, threshold)
            chain_logprob = scores.chain_logprob
            chain_logprob[:-1, self._rooted] = chain_logprob[-1, ~self._rooted] = -np.inf
            rows = best_spans(scores.spans, scores.potential + chain_logprob.max(axis=1))
            if len(rows):
                break
        chains = [self.chains[chain] for chain in chain_logprob[rows].argmax(axis=1)]
        tags = [self.tags[tag] for tag in scores.tag_logprob.argmax(axis=1)]
        return _tree(words, scores.spans[rows].tolist(), chains, tags)

    def state(self) -> dict[str, Any]:
        return {
            "encoder": self._encoder.state(),
            "span_head": self._span_head.state(),
            "chain_head": self._chain_head.state(),
            "chains": [list(chain) for chain in self.chains],
            "tags": self.tags,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "SpanNetwork":
        with refusing_damage("the network"):
            kind = PieceEncoder if "pieces" in state["encoder"] else LstmEncoder
            network = cls(
                kind.from_state(state["encoder"]),
                Graph.from_state(state["span_head"]),
                Graph.from_state(state["chain_head"]),
                [tuple(chain) for chain in state["chains"]],
                list(state["tags"]),
            )
            network._check()
        return network

    def _check(self) -> None:
        """Try a sentence, so that the kernels never meet arrays of the wrong shape."""
        labels = [*self.tags, *(label for chain in self.chains for label in chain)]
        if (
            not all(isinstance(label, str) for label in labels)
            or self._rooted.all()
            or not self._rooted.any()
        ):
            raise ValueError("its labels cannot make a tree")
        potential, starts, ends, tag_logprob = self._span_head(states=self._encoder(["A", "test"]))
        (chain_logprob,) = self._chain_head(starts=starts, ends=ends, spans=np.array([[0, 2]], np.int32))
        expected = (
            (potential, (3, 3)),
            (tag_logprob, (2, len(self.tags))),
            (chain_logprob, (1, len(self.chains))),
        )
        for scores, shape in expected:
            if scores.shape != shape or scores.dtype != np.float32 or not np.isfinite(scores).all():
                raise ValueError("its scores do not fit its labels")


def _tree(words: Sequence[str], spans: list[list[int]], chains: list[Chain], tags: list[str]) -> FlatTree:
    """Undo the binarisation of spans given in preorder."""
    names: dict[str, int] = {}
    nodes: list[tuple[int, int, int, int]] = []
    ancestors: list[int] = []
    for (start, end), chain in zip(spans, chains, strict=True):
        while ancestors and nodes[ancestors[-1]][END] <= start:
            ancestors.pop()
        labels = [label for label in chain if not label.startswith(PARTIAL_MARK)]
        for label in [*labels, tags[start]] if end == start + 1 else labels:
            nodes.append(
                (names.setdefault(label, len(names)), start, end, ancestors[-1] if ancestors else -1)
            )
            ancestors.append(len(nodes) - 1)
    return FlatTree(words, tuple(names), np.array(nodes, np.int32))
