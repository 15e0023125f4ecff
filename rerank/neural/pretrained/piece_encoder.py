"""A pretrained encoder at parsing time: words in, one vector a word out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rerank.base.batching import bounds_of, runs_of
from rerank.neural.linear import Arrays, checked
from rerank.neural.lstm import BiLstm
from rerank.neural.pretrained.blueprint import Blueprint
from rerank.neural.pretrained.encoder_cache import built_encoder
from rerank.neural.pretrained.pieces import PieceCutter
from rerank.neural.pretrained.public_weights import PublicWeights
from rerank.neural.runtime import Graph

PIECES_AT_ONCE = 256  # ONNX Runtime keeps the most memory that it ever needed
Origin = tuple[Blueprint, PublicWeights]


class PieceEncoder:
    def __init__(
        self, cutter: PieceCutter, pretrained: Graph, top: Arrays, origin: Origin | None = None
    ) -> None:
        """With an `origin`, that is saved in place of the `pretrained` graph, which it can make again."""
        self._cutter, self._pretrained, self.top_state, self._origin = cutter, pretrained, top, origin
        trial = self.word_vectors([["A", "test"]])[0]
        self._top = BiLstm(top, checked(trial, np.float32, 4, None).shape[1])
        self.size = self._top.outputs

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        """float32: for each sentence in turn, a vector for the start mark, each word and the end mark."""
        vectors = self.word_vectors(sentences)
        return self._top(np.concatenate(vectors), bounds_of(map(len, vectors)))

    def word_vectors(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Windows of one width go through together, so the weights are read once, and nothing is padded."""
        cut = list(map(self._cutter, sentences))
        windows = [window for each in cut for window in each.pieces]
        found: dict[int, np.ndarray] = {}
        for width in set(map(len, windows)):
            alike = [number for number, window in enumerate(windows) if len(window) == width]
            for run in runs_of([width] * len(alike), PIECES_AT_ONCE):
                vectors = self._pretrained(pieces=np.stack([windows[number] for number in alike[run]]))[0]
                found.update(zip(alike[run], vectors, strict=True))
        bounds = pairwise(bounds_of(len(each.pieces) for each in cut).tolist())
        return [
            np.concatenate([found.pop(number) for number in range(first, last)])[each.places].mean(axis=1)
            for each, (first, last) in zip(cut, bounds, strict=True)
        ]

    def with_top(self, top: Arrays) -> "PieceEncoder":
        return PieceEncoder(self._cutter, self._pretrained, top, self._origin)

    def state(self) -> dict[str, Any]:
        parts = {"pieces": self._cutter.state(), "top": self.top_state}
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
