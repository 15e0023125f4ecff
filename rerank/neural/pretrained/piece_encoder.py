"""A pretrained encoder at parsing time: words in, one vector a word out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rerank.base.batching import bounds_of
from rerank.neural.linear import Arrays, checked
from rerank.neural.lstm import BiLstm
from rerank.neural.pretrained.blueprint import Blueprint
from rerank.neural.pretrained.encoder_cache import built_encoder
from rerank.neural.pretrained.pieces import PieceCutter
from rerank.neural.pretrained.public_weights import PublicWeights
from rerank.neural.runtime import Graph

Origin = tuple[Blueprint, PublicWeights]


class PieceEncoder:
    def __init__(
        self, cutter: PieceCutter, pretrained: Graph, top: Arrays, origin: Origin | None = None
    ) -> None:
        """With an `origin`, that is saved in place of the `pretrained` graph, which it can make again."""
        self._cutter, self._pretrained, self._top_state, self._origin = cutter, pretrained, top, origin
        trial = self._word_vectors(["A", "test"])
        self._top = BiLstm(top, checked(trial, np.float32, 4, None).shape[1])
        self.size = self._top.outputs

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        """float32: for each sentence in turn, a vector for the start mark, each word and the end mark."""
        vectors = list(map(self._word_vectors, sentences))
        return self._top(np.concatenate(vectors), bounds_of(map(len, vectors)))

    def _word_vectors(self, words: Sequence[str]) -> np.ndarray:
        pieces, places = self._cutter(words)
        # One window at a time, since ONNX Runtime keeps the most memory that it ever needed.
        vectors = np.concatenate([self._pretrained(pieces=window[None])[0][0] for window in pieces])
        return vectors[places].mean(axis=1)

    def state(self) -> dict[str, Any]:
        parts = {"pieces": self._cutter.state(), "top": self._top_state}
        if self._origin is None:
            return parts | {"pretrained": self._pretrained.state()}
        blueprint, weights = self._origin
        return parts | {"blueprint": blueprint.state(), "public_weights": weights._asdict()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "PieceEncoder":
        cutter, top = PieceCutter.from_state(state["pieces"]), state["top"]
        if "blueprint" not in state:
            return cls(cutter, Graph.from_state(state["pretrained"]), top)
        origin = Blueprint.from_state(state["blueprint"]), PublicWeights(**state["public_weights"])
        return cls(cutter, Graph(built_encoder(*origin)), top, origin)
