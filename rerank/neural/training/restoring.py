"""Turns a network that parses back into torch modules, so that it can go on learning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from rerank.neural.linear import Arrays
from rerank.neural.training.export import GATE_ORDER
from rerank.neural.training.modules import LstmModule, LstmSizes, SpanHeads
from rerank.neural.training.piece_module import TopModule
from rerank.neural.vocabulary import UNKNOWN, Vocabulary


def lstm_module(state: dict[str, Any], new_forms: Sequence[str]) -> LstmModule:
    """A new form starts as the unknown one."""
    forms, clues = (
        table["weights"] * table["scales"][:, None] for table in (state["form_table"], state["clue_table"])
    )
    sizes = LstmSizes(
        forms.shape[1], clues.shape[1], state["layers"][0]["recurrent"].shape[1], len(state["layers"])
    )
    module = LstmModule(Vocabulary([*state["forms"], *new_forms], state["clues"]), sizes)
    _fill(module.forms.weight, np.vstack([forms, forms[[UNKNOWN] * len(new_forms)]]))
    _fill(module.clues.weight, clues)
    for layer, weights in zip(module.layers, state["layers"], strict=True):
        _fill_lstm(layer, weights)
    return module


def top_module(state: Arrays) -> TopModule:
    module = TopModule(state["inward"].shape[1], state["recurrent"].shape[1])
    _fill_lstm(module.top, state)
    return module


def span_heads(state: dict[str, Any], encoder: Any) -> SpanHeads:
    sizes = (
        len(state["biaffine"]),
        state["widths"].shape[1],
        len(state["mixing"]["bias"]) if "mixing" in state else 0,
    )
    heads = SpanHeads(
        encoder.size, encoder.dropout, len(state["chain"]["bias"]), len(state["tag"]["bias"]), sizes
    )
    for layer, names in (
        (heads.boundary, ("left", "right", "starts", "ends")),
        (heads.chain, ("chain",)),
        (heads.tag, ("tag",)),
        *((layer, (name,)) for name, layer in (heads.arcs.named_children() if heads.arcs else ())),
    ):
        _fill(layer.weight, np.hstack([state[name]["weights"] * state[name]["scales"] for name in names]).T)
        _fill(layer.bias, np.concatenate([state[name]["bias"] for name in names]))
    _fill(heads.biaffine.weight, state["biaffine"])
    _fill(heads.biaffine.bias, state["biaffine_bias"])
    _fill(heads.widths.weight, state["widths"])
    return heads


def _fill_lstm(layer: nn.Module, state: Arrays) -> None:
    inward, recurrent = (
        (state[name] * state[f"{name}_scales"][:, None]).transpose(0, 2, 1)
        for name in ("inward", "recurrent")
    )
    parts = {
        "weight_ih": inward,
        "weight_hh": recurrent,
        "bias_ih": state["bias"],
        "bias_hh": 0 * state["bias"],
    }
    for name, both in parts.items():
        for ending, weights in zip(
            ("", "_reverse"), both.reshape(2, 4, -1)[:, np.argsort(GATE_ORDER)], strict=True
        ):
            _fill(getattr(layer, f"{name}_l0{ending}"), weights.reshape(both.shape[1:]))


def _fill(parameter: Any, values: np.ndarray) -> None:
    parameter.detach().copy_(torch.from_numpy(np.ascontiguousarray(values)))
