"""Brings the state of an older model file up to date. Nothing is lost, and no weight changes."""

import zlib
from typing import Any

import numpy as np

from rerank.base.protocol_buffers import fields

State = dict[str, Any]
_GRAPH, _CONSTANT = 7, 5  # fields of onnx.proto's model and graph
_SIZE, _TYPE, _DATA = 1, 2, 9  # of its tensor
_WEIGHT_TYPES = {1: "<f4", 3: "i1"}  # the other constants are positions


def from_version_1(state: State) -> State:
    """Version 1 kept the span network's own layers as ONNX graphs. It had no annotators,
    and every model followed the Penn Treebank's conventions.
    """
    if "tokeniser" in state:
        state["tokeniser"] |= {"added_abbreviations": [], "is_english": True}
    if network := (state.get("proposer") or {}).get("network"):
        encoder = network["encoder"]
        if "top" in encoder:
            encoder["pieces"]["drops_marks"] = False
            encoder["top"] = _lstm(*_weights(encoder["top"]))
        else:
            forms, form_scales, clues, clue_scales, *layers = _weights(encoder.pop("graph"))
            encoder["form_table"] = {"weights": forms, "scales": form_scales[:, 0]}
            encoder["clue_table"] = {"weights": clues, "scales": clue_scales[:, 0]}
            encoder["layers"] = [_lstm(*layers[at : at + 7]) for at in range(0, len(layers), 7)]
        network["heads"] = _heads(_weights(network.pop("span_head")), _weights(network.pop("chain_head")))
    return state | {"annotator": {}, "scheme": None, "curves": [[], []]}


def _lstm(*weights: np.ndarray) -> State:
    inward, recurrent, biases, inward_scales, _, recurrent_scales, _ = weights
    return {
        "inward": inward,
        "inward_scales": inward_scales,
        "recurrent": recurrent,
        "recurrent_scales": recurrent_scales,
        "bias": np.add(*np.split(biases, 2, axis=1)),
    }


def _heads(span_head: list[np.ndarray], chain_head: list[np.ndarray]) -> State:
    biaffine, biaffine_bias, widths = span_head[3], span_head[4], chain_head[0]
    edges = np.cumsum([len(biaffine), len(biaffine), widths.shape[1]])
    sides = zip(*(np.split(part, edges, axis=-1) for part in span_head[:3]), strict=True)
    names = "left", "right", "starts", "ends", "tag", "chain"
    return {"biaffine": biaffine, "biaffine_bias": biaffine_bias, "widths": widths} | {
        name: dict(zip(("weights", "scales", "bias"), layer, strict=True))
        for name, layer in zip(names, [*sides, span_head[5:], chain_head[1:]], strict=True)
    }


def _weights(graph: State) -> list[np.ndarray]:
    """In the order in which the graph uses them."""
    if zlib.crc32(graph["model"]) != graph["checksum"]:
        raise ValueError("the weights do not match their checksum")
    weights = []
    for constant in _values(_values(graph["model"].data, _GRAPH)[0], _CONSTANT):
        if dtype := _WEIGHT_TYPES.get(_values(constant, _TYPE)[0]):
            flat = np.frombuffer(_values(constant, _DATA)[0], dtype)
            weights.append(flat.reshape(_values(constant, _SIZE)).astype(flat.dtype.newbyteorder("=")))
    return weights


def _values(message: memoryview, wanted: int) -> list[Any]:
    return [content for field, content in fields(message) if field == wanted]
