"""Low-rank adapters (Hu et al. 2021): a frozen matrix W acts as W + up @ down, and only those two learn."""

from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rerank.neural.graph_writer import GraphWriter
from rerank.neural.linear import quantise
from rerank.neural.pretrained.blueprint import ADAPTER_LIMIT, Adapter, digest
from rerank.neural.runtime import Graph

RANK = 32
UNUSED = "pooler."  # an encoder's summary of the whole sentence


class Adapted(nn.Module):
    """Takes the place of a linear layer, whose own weights do not learn."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(RANK, frozen.in_features), 5**0.5))
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, vectors: Tensor) -> Tensor:
        rows = vectors.flatten(0, -2)
        product = _IntegerProduct.apply(rows.float(), self) if rows.is_cpu else self.frozen(rows)
        adapted = torch.addmm(product, functional.linear(rows, self.down), self.up.T)
        return adapted.unflatten(0, vectors.shape[:-1])

    @cached_property
    def forward_graph(self) -> Graph:
        bias = self.frozen.bias
        return _product_graph(self.frozen.weight.numpy().T, None if bias is None else bias.numpy())

    @cached_property
    def backward_graph(self) -> Graph:
        return _product_graph(self.frozen.weight.numpy(), None)


def _product_graph(weights: np.ndarray, bias: np.ndarray | None) -> Graph:
    graph = GraphWriter(rows=np.float32)
    product = graph.row_scaled_product("rows", weights)
    output = product if bias is None else graph.apply("Add", product, bias)
    return graph.finish(output, threads=torch.get_num_threads(), keeps_memory=False)


class _IntegerProduct(torch.autograd.Function):
    """A frozen layer in integers, both ways (after Wortsman et al. 2023): twice float32's speed or more."""

    @staticmethod
    def forward(context: Any, rows: Tensor, layer: Adapted) -> Tensor:
        context.layer = layer
        return torch.from_numpy(layer.forward_graph(rows=rows.detach().contiguous().numpy())[0])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.layer.backward_graph(rows=gradient.contiguous().numpy())[0]), None


def linear_layers(model: nn.Module) -> list[tuple[str, nn.Linear]]:
    modules = model.named_modules()
    return [
        (name, each) for name, each in modules if isinstance(each, nn.Linear) and not name.startswith(UNUSED)
    ]


def with_adapters(model: nn.Module) -> nn.Module:
    """A model with adapters on its linear layers. It shares this one's weights, which are frozen."""
    model.requires_grad_(False)
    adapted = deepcopy(model, {id(weights): weights for weights in model.parameters()})
    for name, layer in linear_layers(adapted):
        adapted.set_submodule(name, Adapted(layer))
    return adapted


def adapters_of(model: nn.Module) -> dict[str, Adapter]:
    """As a blueprint holds them."""
    adapters: dict[str, Adapter] = {}
    for layer in model.modules():
        if isinstance(layer, Adapted):
            adapter = adapters[digest(layer.frozen.weight.numpy())] = {}
            for part, weights in (("down", layer.down), ("up", layer.up)):
                adapter[part], adapter[f"{part}_scales"] = quantise(
                    weights.detach().numpy(), 1, ADAPTER_LIMIT
                )
    return adapters
