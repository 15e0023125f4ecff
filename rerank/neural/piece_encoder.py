"""A pretrained encoder at parsing time: words in, one vector a word out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rerank.neural.pieces import PieceCutter
from rerank.neural.runtime import Graph


class PieceEncoder:
    def __init__(self, cutter: PieceCutter, pretrained: Graph, top: Graph) -> None:
        self._cutter, self._pretrained, self._top = cutter, pretrained, top

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """float32 (n + 2, size): a vector for the start mark, each word and the end mark."""
        pieces, places = self._cutter(words)
        # One window at a time, since ONNX Runtime keeps the most memory that it ever needed.
        vectors = np.concatenate([self._pretrained(pieces=window[None])[0][0] for window in pieces])
        return self._top(words=vectors[places].mean(axis=1))[0]

    def state(self) -> dict[str, Any]:
        return {
            "pieces": self._cutter.state(),
            "pretrained": self._pretrained.state(),
            "top": self._top.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "PieceEncoder":
        cutter = PieceCutter.from_state(state["pieces"])
        return cls(cutter, Graph.from_state(state["pretrained"]), Graph.from_state(state["top"]))
