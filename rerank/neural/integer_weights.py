"""Rewrites a graph that torch exported, so that its large matrices are small integers."""

import numpy as np
from onnx import ModelProto, helper, numpy_helper

from rerank.neural.graph_writer import RUNTIME_DOMAIN, GraphWriter
from rerank.neural.runtime import Graph

SMALLEST_TABLE = 1000  # rows; the tables of positions and token types are too small to be worth it


def with_integer_weights(model: ModelProto) -> Graph:
    constants, writer = {constant.name: constant for constant in model.graph.initializer}, GraphWriter()
    matrices = {
        name: numpy_helper.to_array(value) for name, value in constants.items() if len(value.dims) == 2
    }
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            value = _product(writer, node.input[0], matrices[node.input[1]])
        elif node.op_type == "Gather" and len(matrices.get(node.input[0], ())) >= SMALLEST_TABLE:
            value = writer.look_up(matrices[node.input[0]], node.input[1])
        else:
            del node.metadata_props[:]  # torch's stack traces, with the paths of the training machine
            writer.nodes.append(node)
            continue
        writer.nodes.append(helper.make_node("Identity", [value], node.output))
    used = {name for node in writer.nodes for name in node.input}
    kept = [constant for name, constant in constants.items() if name in used] + writer.constants
    graph = helper.make_graph(writer.nodes, "rerank", model.graph.input, model.graph.output, kept)
    operator_sets = [*model.opset_import, helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    rewritten = helper.make_model(graph, opset_imports=operator_sets, ir_version=model.ir_version)
    return Graph(rewritten.SerializeToString())


def _product(writer: GraphWriter, vectors: str, weights: np.ndarray) -> str:
    """Each vector is scaled by its own largest value, or one piece's outliers would blur all the others."""
    largest = writer.apply("ReduceMax", writer.apply("Abs", vectors), [-1])
    scale = writer.apply("Max", largest, np.array(1e-8, np.float32))
    no_bias = np.zeros(weights.shape[1], np.float32)
    return writer.apply("Mul", writer.linear(writer.apply("Div", vectors, scale), weights.T, no_bias), scale)
