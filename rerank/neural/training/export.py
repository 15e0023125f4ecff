"""Turns the trained torch modules into the network that parses, whose weights are small integers."""

from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor, nn

from rerank.neural.encoder import LstmEncoder
from rerank.neural.linear import Arrays, linear_state, quantise
from rerank.neural.network import SpanNetwork
from rerank.neural.pretrained.piece_encoder import PieceEncoder
from rerank.neural.training.adapters import adapters_of
from rerank.neural.training.batches import Labels
from rerank.neural.training.modules import LstmModule, SpanHeads, SpanModule
from rerank.neural.training.piece_module import PieceModule

GATE_ORDER = [0, 3, 1, 2]  # torch has input, forget, cell, output; we have input, output, forget, cell


def export_network(module: SpanModule, labels: Labels) -> SpanNetwork:
    encoder = (piece_encoder if isinstance(module.encoder, PieceModule) else lstm_encoder)(module.encoder)
    return SpanNetwork(encoder, _heads(module.heads), labels.chains, labels.tags)


def lstm_encoder(module: LstmModule) -> LstmEncoder:
    names = {"forms": module.vocabulary.forms, "clues": module.vocabulary.clues}
    tables = {"form_table": _table(module.forms.weight), "clue_table": _table(module.clues.weight)}
    return LstmEncoder(names | tables | {"layers": list(map(_bilstm, module.layers))})


def piece_encoder(module: PieceModule) -> PieceEncoder:
    public = module.public
    blueprint = replace(public.blueprint, adapters=adapters_of(module.pretrained))
    origin = (blueprint, public.weights) if public.weights else None
    return PieceEncoder(public.cutter, public.graph(blueprint), _bilstm(module.top), origin)


def export_layers(module: SpanModule) -> dict[str, Any]:
    """What `SpanNetwork.with_layers` takes."""
    is_small = isinstance(module.encoder, LstmModule)
    encoder = lstm_encoder(module.encoder).state() if is_small else _bilstm(module.encoder.top)
    return {"encoder": encoder, "heads": _heads(module.heads)}


def as_array(weights: Tensor) -> np.ndarray:
    return weights.detach().cpu().numpy()


def _heads(heads: SpanHeads) -> dict[str, Any]:
    sides = zip(heads.boundary.weight.split(heads.sizes), heads.boundary.bias.split(heads.sizes), strict=True)
    layers: dict[str, Any] = dict(zip(("left", "right", "starts", "ends"), sides, strict=True))
    layers |= {"tag": heads.tag.parameters(), "chain": heads.chain.parameters()}
    if heads.arcs:
        layers |= {name: layer.parameters() for name, layer in heads.arcs.named_children()}
    return {
        "biaffine": as_array(heads.biaffine.weight),
        "biaffine_bias": as_array(heads.biaffine.bias),
        "widths": as_array(heads.widths.weight),
    } | {name: linear_state(*map(as_array, layer)) for name, layer in layers.items()}


def _table(weights: Tensor) -> Arrays:
    return dict(zip(("weights", "scales"), quantise(as_array(weights), 1), strict=True))


def _bilstm(layer: nn.Module) -> Arrays:
    state = {"bias": _gates(layer, "bias_ih") + _gates(layer, "bias_hh")}
    for ours, theirs in (("inward", "weight_ih"), ("recurrent", "weight_hh")):
        state[ours], state[f"{ours}_scales"] = quantise(_gates(layer, theirs).transpose(0, 2, 1), 1)
    return state


def _gates(layer: nn.Module, name: str) -> np.ndarray:
    """One kind of an LSTM's weights, forward and then backward."""
    weights = np.stack([as_array(getattr(layer, f"{name}_l0{direction}")) for direction in ("", "_reverse")])
    return weights.reshape(2, 4, -1)[:, GATE_ORDER].reshape(weights.shape)
