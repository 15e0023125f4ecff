"""Turns the torch modules into the graphs that parsing runs, which take one sentence at a time."""

from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from rerank.neural.encoder import LstmEncoder
from rerank.neural.graph_writer import GraphWriter
from rerank.neural.network import SpanNetwork
from rerank.neural.pretrained.piece_encoder import PieceEncoder
from rerank.neural.runtime import Graph
from rerank.neural.training.adapters import adapters_of
from rerank.neural.training.batches import Examples
from rerank.neural.training.modules import LstmModule, SpanHeads, SpanModule
from rerank.neural.training.piece_module import PieceModule

ONNX_GATE_ORDER = [0, 3, 1, 2]  # torch has input, forget, cell, output; ONNX has input, output, forget, cell


def export_network(module: SpanModule, examples: Examples) -> SpanNetwork:
    encoder = (piece_encoder if isinstance(module.encoder, PieceModule) else lstm_encoder)(module.encoder)
    return SpanNetwork(
        encoder, span_graph(module.heads), chain_graph(module.heads), examples.chains, examples.tags
    )


def lstm_encoder(module: LstmModule) -> LstmEncoder:
    """Its graph is rows (n + 2, 1 + clues) -> states (n + 2, size)."""
    graph = GraphWriter(rows=np.int32)
    forms = graph.look_up(as_array(module.forms.weight), graph.slice("rows", 1, 0, 1))
    clues = graph.look_up(as_array(module.clues.weight), graph.slice("rows", 1, 1))
    states = graph.apply("Concat", forms, graph.apply("ReduceSum", clues, [1]), axis=2)
    for depth, layer in enumerate(module.layers):
        output = _bilstm(graph, states, layer)
        states = graph.apply("Add", states, output) if depth else output
    return LstmEncoder(module.vocabulary, graph.finish(graph.apply("Squeeze", states, [1])))


def piece_encoder(module: PieceModule) -> PieceEncoder:
    top = GraphWriter(words=np.float32)
    states = top.apply("Squeeze", _bilstm(top, top.apply("Unsqueeze", "words", [1]), module.top), [1])
    public = module.public
    blueprint = replace(public.blueprint, adapters=adapters_of(module.pretrained))
    origin = (blueprint, public.weights) if public.weights else None
    return PieceEncoder(public.cutter, public.graph(blueprint), top.finish(states), origin)


def span_graph(heads: SpanHeads) -> Graph:
    """states -> potentials (n + 1, n + 1), the chain head's starts and ends, and tag log probabilities."""
    graph = GraphWriter(states=np.float32)
    half = heads.boundary.in_features // 2
    before = graph.apply("Slice", "states", [0, 0], [-1, half])
    after = graph.apply("Slice", "states", [1, half], [2**31, 2 * half])
    projected = _linear(graph, graph.apply("Concat", before, after, axis=1), heads.boundary)
    edges = np.cumsum([0, *heads.sizes]).tolist()
    left, right, starts, ends = (graph.slice(projected, 1, edges[part], edges[part + 1]) for part in range(4))
    left, right = (graph.apply("LeakyRelu", side, alpha=0.1) for side in (left, right))
    left = graph.apply("Gemm", left, as_array(heads.biaffine.weight), as_array(heads.biaffine.bias), transB=1)
    tags = graph.apply("LogSoftmax", _linear(graph, graph.slice("states", 0, 1, -1), heads.tag))
    return graph.finish(graph.apply("Gemm", left, right, transB=1), starts, ends, tags)


def chain_graph(heads: SpanHeads) -> Graph:
    """starts, ends, spans (m, 2) -> chain log probabilities (m, chains)."""
    graph = GraphWriter(starts=np.float32, ends=np.float32, spans=np.int32)
    start, end = (graph.apply("Gather", "spans", column, axis=1) for column in (0, 1))
    width = graph.apply(
        "Min", graph.apply("Sub", end, start), np.array(heads.widths.num_embeddings - 1, np.int32)
    )
    hidden = graph.apply("Add", graph.apply("Gather", "starts", start), graph.apply("Gather", "ends", end))
    hidden = graph.apply("Add", hidden, graph.apply("Gather", as_array(heads.widths.weight), width))
    return graph.finish(graph.apply("LogSoftmax", _linear(graph, graph.apply("Relu", hidden), heads.chain)))


def as_array(weights: Tensor) -> np.ndarray:
    return weights.detach().cpu().numpy()


def _linear(graph: GraphWriter, value: str, layer: nn.Linear) -> str:
    return graph.linear(value, as_array(layer.weight), as_array(layer.bias))


def _bilstm(graph: GraphWriter, value: str, layer: nn.Module) -> str:
    bias = np.concatenate([_gates(layer, "bias_ih"), _gates(layer, "bias_hh")], axis=1)
    return graph.bilstm(value, _gates(layer, "weight_ih"), _gates(layer, "weight_hh"), bias)


def _gates(layer: nn.Module, name: str) -> np.ndarray:
    """One kind of an LSTM's weights, forward and then backward."""
    weights = np.stack([as_array(getattr(layer, f"{name}_l0{direction}")) for direction in ("", "_reverse")])
    return weights.reshape(2, 4, -1)[:, ONNX_GATE_ORDER].reshape(weights.shape)
