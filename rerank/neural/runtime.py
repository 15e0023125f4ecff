"""The one place that loads ONNX Runtime, with its telemetry off."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rerank.base.errors import InputError
from rerank.neural.external_data import has_external_data


@contextmanager
def refusing_damage(part: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base
        raise ValueError(f"{part} is damaged: {' '.join(str(error).split())}") from error


class Graph:
    """A serialised ONNX model, run on the calling thread alone unless it is given more."""

    def __init__(self, model: bytes, threads: int = 1, keeps_memory: bool = True) -> None:
        """Keeping working memory between calls is quicker, unless there are many graphs to keep it."""
        if has_external_data(model):
            raise ValueError("it takes weights from other files, which a model may not do")
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library starts
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # for a host program that imported it before us
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.load_model_format", "ONNX")  # the one that we check
        options.enable_mem_pattern = False  # it would keep a plan for every sentence length
        options.enable_cpu_mem_arena = keeps_memory
        options.log_severity_level = 4  # faults reach the user as exceptions
        self._model = model
        self._session = onnxruntime.InferenceSession(
            model,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers={"GatherSliceToSplitFusion"},  # in older versions it breaks the tree model
        )

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, inputs)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Graph, (self._model,)

    def state(self) -> dict[str, Any]:
        return {"model": np.frombuffer(self._model, np.uint8), "checksum": zlib.crc32(self._model)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Graph":
        model = state["model"].tobytes()
        if zlib.crc32(model) != state["checksum"]:
            raise ValueError("its weights do not match their checksum")
        return cls(model)
