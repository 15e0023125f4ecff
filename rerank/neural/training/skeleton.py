"""Exports a pretrained encoder's arithmetic to ONNX, and notes where each of its weights belongs."""

from typing import Any

import numpy as np
import torch
from onnxscript import ir

from rerank.neural.pretrained.blueprint import Blueprint, digest


class _LastLayer(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pieces: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=pieces).last_hidden_state


def tensors_of(model: Any) -> dict[str, np.ndarray]:
    """By digest."""
    return {digest(array): array for array in (weights.detach().numpy() for weights in model.parameters())}


def blueprint_of(model: Any) -> Blueprint:
    """Without adapters. Its graph is pieces (windows, width) -> vectors (windows, width, size)."""
    any_size = torch.export.Dim.DYNAMIC
    program = torch.onnx.export(
        _LastLayer(model).eval(),
        (torch.full((2, 5), 4),),
        input_names=["pieces"],
        dynamic_shapes=({0: any_size, 1: any_size},),
        dynamo=True,
        verbose=False,
    )
    assert program
    known, sources = tensors_of(model), {}
    for name, constant in program.model.graph.initializers.items():
        assert constant.const_value
        weights = constant.const_value.numpy()
        for is_transposed in (False, True) if weights.dtype == np.float32 else ():
            if (source := digest(weights.T if is_transposed else weights)) in known:
                sources[name] = source, is_transposed
                constant.const_value = ir.tensor(np.empty((len(weights), 0)[: weights.ndim], np.float32))
                break
    skeleton = program.model_proto
    for part in (
        skeleton.graph,
        *skeleton.graph.node,
        *skeleton.graph.input,
        *skeleton.graph.output,
        *skeleton.graph.initializer,
    ):
        del part.metadata_props[:]  # torch's stack traces, with the paths of the training machine
    for constant in skeleton.graph.initializer:
        if constant.name in sources:
            constant.ClearField("raw_data")
    del skeleton.graph.value_info[:]
    return Blueprint(skeleton.SerializeToString(), sources, {})
