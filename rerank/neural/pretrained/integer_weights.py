"""Rewrites a graph that torch exported, so that its large matrices are small integers."""

from collections.abc import Callable, Collection

import numpy as np
from onnx import helper, load_from_string, numpy_helper

from rerank.neural.graph_writer import RUNTIME_DOMAIN, GraphWriter

SMALLEST_TABLE = 1000  # rows; the tables of positions and token types are too small to be worth it


def with_integer_weights(
    skeleton: bytes, empty: Collection[str], weights_of: Callable[[str], np.ndarray]
) -> bytes:
    """The constants named in `empty` get their weights one at a time, so that few floats are ever held."""
    model, writer = load_from_string(skeleton), GraphWriter()
    graph = model.graph
    matrices = {
        each.name: each.dims[0] for each in graph.initializer if each.name in empty and len(each.dims) == 2
    }
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            value = writer.row_scaled_product(node.input[0], weights_of(node.input[1]))
        elif node.op_type == "Gather" and matrices.get(node.input[0], 0) >= SMALLEST_TABLE:
            value = writer.look_up(weights_of(node.input[0]), node.input[1])
        else:
            writer.nodes.append(node)
            continue
        writer.nodes.append(helper.make_node("Identity", [value], node.output))
    used = {name for node in writer.nodes for name in node.input}
    kept = [
        numpy_helper.from_array(weights_of(each.name), each.name) if each.name in empty else each
        for each in graph.initializer
        if each.name in used
    ]
    rewritten = helper.make_model(
        helper.make_graph(writer.nodes, "rerank", graph.input, graph.output, kept),
        opset_imports=[*model.opset_import, helper.make_opsetid(RUNTIME_DOMAIN, 1)],
        ir_version=model.ir_version,
    )
    while writer.constants:
        rewritten.graph.initializer.append(writer.constants.pop())
    return rewritten.SerializeToString()
