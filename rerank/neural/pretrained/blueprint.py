"""A fine-tuned encoder without the public weights that it started from."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

ADAPTER_LIMIT = 127
Adapter = dict[str, np.ndarray]  # int8 down (rank, inputs) and up (outputs, rank), and a scale for each row


def digest(weights: np.ndarray) -> str:
    """Names a tensor by its shape and values, which stay the same however a folder was saved."""
    total = hashlib.sha256(repr(weights.shape).encode())
    total.update(np.ascontiguousarray(weights, "<f4").data)
    return total.hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Blueprint:
    skeleton: bytes  # the float32 ONNX graph, with no data in the constants that `sources` names
    sources: dict[str, tuple[str, bool]]  # constant -> the digest of its tensor, and whether it is transposed
    adapters: dict[str, Adapter]  # by the digest of the matrix that each changes

    def build(self, tensor_of: Callable[[str], np.ndarray]) -> bytes:
        """The graph that parsing runs, with adapters merged and large matrices as integers."""
        from rerank.neural.pretrained.integer_weights import with_integer_weights

        def merged(constant: str) -> np.ndarray:
            source, is_transposed = self.sources[constant]
            weights = tensor_of(source)
            if adapter := self.adapters.get(source):
                up, down = (adapter[part] * adapter[f"{part}_scales"][:, None] for part in ("up", "down"))
                weights = weights + up @ down
            return weights.T if is_transposed else weights

        return with_integer_weights(self.skeleton, self.sources, merged)

    def fingerprint(self) -> str:
        total = hashlib.sha256(self.skeleton + json.dumps([self.sources, list(self.adapters)]).encode())
        for adapter in self.adapters.values():
            for weights in adapter.values():
                total.update(weights.tobytes())
        return total.hexdigest()[:32]

    def state(self) -> dict[str, Any]:
        skeleton = np.frombuffer(self.skeleton, np.uint8)
        return {"skeleton": skeleton, "sources": self.sources, "adapters": self.adapters}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Blueprint":
        sources = {name: (str(source), bool(flag)) for name, (source, flag) in state["sources"].items()}
        return cls(state["skeleton"].tobytes(), sources, dict(state["adapters"]))
