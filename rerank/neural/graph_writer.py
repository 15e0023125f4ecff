"""Writes ONNX graphs whose weights are small integers."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from rerank.neural.linear import quantise
from rerank.neural.runtime import Graph

RUNTIME_DOMAIN = "com.microsoft"


class GraphWriter:
    """Values are names. Wherever one is expected, an array or a list of integers stands for a constant."""

    def __init__(self, **inputs: type) -> None:
        self._inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None, None]
            )
            for name, dtype in inputs.items()
        ]
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(operator, [self._name(value) for value in inputs], [output], **attributes)
        )
        return output

    def slice(self, value: str, axis: int, start: int, end: int = 2**31) -> str:
        return self.apply("Slice", value, [start], [end], [axis])

    def row_scaled_product(self, vectors: str, weights: np.ndarray) -> str:
        """vectors @ weights. Each vector has its own scale, or one piece's outliers would blur the others."""
        largest = self.apply("ReduceMax", self.apply("Abs", vectors), [-1])
        scale = self.apply("Max", largest, np.array(1e-20, np.float32))
        unit = self.apply("Mul", vectors, self.apply("Reciprocal", scale))
        return self.apply("Mul", self.bounded_linear(unit, weights.T, None), scale)

    def bounded_linear(self, value: str, weights: np.ndarray, bias: np.ndarray | None) -> str:
        """value @ weights.T + bias, for values from -1 to 1. No row affects another's rounding."""
        scale, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
        (integers, scales), rounded = quantise(weights.T, 0), self.apply("QuantizeLinear", value, scale, zero)
        inputs = rounded, integers, scale, scales, zero, "", "" if bias is None else bias
        return self.apply("MatMulIntegerToFloat", *inputs, domain=RUNTIME_DOMAIN)

    def look_up(self, table: np.ndarray, rows: str) -> str:
        integers, scales = quantise(table, 1)
        vectors = self.apply("Cast", self.apply("Gather", integers, rows), to=TensorProto.FLOAT)
        return self.apply("Mul", vectors, self.apply("Gather", scales[:, None], rows))

    def finish(self, *outputs: str, **options: Any) -> Graph:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "rerank", self._inputs, results, self.constants)
        operator_sets = [helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=8)
        return Graph(model.SerializeToString(), **options)

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = value if isinstance(value, np.ndarray) else np.array(value, np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name
