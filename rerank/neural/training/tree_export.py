"""Turns the torch language model into graphs that take one step, for many prefixes at once.

A state is each layer's output, and then each layer's cell.
"""

import numpy as np

from rerank.neural.graph_writer import GraphWriter
from rerank.neural.runtime import Graph
from rerank.neural.training.export import as_array
from rerank.neural.training.tree_module import TreeModule
from rerank.neural.tree_model import TreeModel
from rerank.neural.tree_symbols import TreeSymbols


def export_tree_model(module: TreeModule, symbols: TreeSymbols) -> TreeModel:
    return TreeModel(symbols, 2 * module.context.in_features, _step_graph(module), _word_graph(module))


def _step_graph(module: TreeModule) -> Graph:
    """states, symbols (m, 1), words (m, 1) -> log probabilities of the symbols (m, 1), next states."""
    graph = GraphWriter(states=np.float32, symbols=np.int32, words=np.int32)
    width = module.context.in_features
    head = map(as_array, (module.next_symbol.weight, module.next_symbol.bias))
    logprobs = _picked(graph, graph.bounded_linear(graph.slice("states", 1, 0, width), *head), "symbols")
    embeddings = (_embedded(graph, module, table, table) for table in ("symbols", "words"))
    below, outputs, cells = graph.apply("Tanh", graph.apply("Add", *embeddings)), [], []
    for depth, layer in enumerate(module.layers):
        inward, recurrent, inward_bias, recurrent_bias = map(as_array, layer.parameters())
        size = recurrent.shape[1]
        output, cell = (
            graph.slice("states", 1, at + depth * size, at + (depth + 1) * size) for at in (0, width)
        )
        gates = graph.bounded_linear(
            graph.apply("Concat", below, output, axis=1),
            np.hstack([inward, recurrent]),
            inward_bias + recurrent_bias,
        )
        let_in, keep, new, let_out = (
            graph.apply(squash, graph.slice(gates, 1, gate * size, (gate + 1) * size))
            for gate, squash in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
        )
        cells.append(graph.apply("Add", graph.apply("Mul", keep, cell), graph.apply("Mul", let_in, new)))
        outputs.append(below := graph.apply("Mul", let_out, graph.apply("Tanh", cells[-1])))
    return graph.finish(logprobs, graph.apply("Concat", *outputs, *cells, axis=1))


def _word_graph(module: TreeModule) -> Graph:
    """states, symbols (m, 1), words (m, 1) -> log probabilities of the words, given their tags (m, 1)."""
    graph = GraphWriter(states=np.float32, symbols=np.int32, words=np.int32)
    outputs = graph.slice("states", 1, 0, module.context.in_features)
    context = graph.bounded_linear(outputs, as_array(module.context.weight), as_array(module.context.bias))
    context = graph.apply("Tanh", graph.apply("Add", context, _embedded(graph, module, "tags", "symbols")))
    logits = graph.bounded_linear(context, as_array(module.words.weight[:-1]), as_array(module.word_bias))
    return graph.finish(_picked(graph, logits, "words"))


def _embedded(graph: GraphWriter, module: TreeModule, table: str, rows: str) -> str:
    return graph.look_up(as_array(getattr(module, table).weight), graph.apply("Squeeze", rows, [1]))


def _picked(graph: GraphWriter, logits: str, columns: str) -> str:
    return graph.apply("GatherElements", graph.apply("LogSoftmax", logits), columns, axis=1)
