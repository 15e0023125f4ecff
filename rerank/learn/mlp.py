"""A multi-layer perceptron that scores rows, trained by backpropagation on the log-linear model's loss.

    layer = row @ inputs + bias        score = layer[0] + relu(layer[1:]) @ outputs

The first unit is linear, so the hidden ones need learn only what a linear model cannot.
"""

from dataclasses import dataclass

import numpy as np

from rerank.base.kernels import kernel
from rerank.learn.groups import Groups
from rerank.learn.online import schedule
from rerank.learn.passes import Csr, log_loss


@dataclass(frozen=True, eq=False)
class MLP:
    inputs: np.ndarray  # float32 (sparse features + dense columns, 1 + hidden)
    bias: np.ndarray  # float32 (1 + hidden,)
    outputs: np.ndarray  # float32 (hidden,)
    spread: np.ndarray  # of the dense columns in training

    @classmethod
    def train(
        cls, groups: Groups, hidden: int = 32, epochs: int = 10, rate: float | None = None, seed: int = 0
    ) -> "MLP":
        random = np.random.default_rng(seed)
        model = cls(
            random.standard_normal((groups.width, 1 + hidden), dtype=np.float32) * np.float32(0.01),
            np.zeros(1 + hidden, dtype=np.float32),
            random.standard_normal(hidden, dtype=np.float32) * np.float32(hidden**-0.5),
            groups.spread,
        )
        order, rates = schedule(groups, epochs, rate, seed)
        for group, step_rate in zip(order.tolist(), rates.tolist(), strict=True):
            model.step(groups, group, step_rate)
        return model

    def scores(self, groups: Groups) -> np.ndarray:
        if (groups.width, groups.dense.shape[1]) != (len(self.inputs), len(self.spread)):
            raise ValueError("these groups do not have the columns that the model was trained on")
        return np.concatenate([self._forward(groups, group)[0] for group in range(len(groups))])

    def step(self, groups: Groups, group: int, rate: float) -> None:
        """Move every parameter down the gradient of one group's loss."""
        arrays, rows = groups.arrays, slice(*groups.bounds[group : group + 2])
        by_row, active, dense = self._forward(groups, group)
        log_loss(by_row, groups.best[rows], groups.cost[rows])
        by_row *= -rate
        by_unit = np.column_stack((by_row, np.outer(by_row, self.outputs) * (active > 0))).astype(np.float32)
        self.outputs[:] += by_row @ active
        self.bias[:] += by_unit.sum(axis=0)
        self.inputs[groups.features.columns :] += dense.T @ by_unit
        first, last = arrays.parts[group]
        by_part = np.zeros((last - first, len(self.bias)), dtype=np.float32)
        _add_transposed(arrays.uses, rows.start, by_unit, by_part, first)
        _add_transposed(arrays.features, first, by_part, self.inputs, 0)

    def _forward(self, groups: Groups, group: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One group's scores, hidden activations and standardised dense columns."""
        arrays, rows = groups.arrays, slice(*groups.bounds[group : group + 2])
        first, last = arrays.parts[group]
        by_part = _multiply(arrays.features, first, last, self.inputs, 0)
        dense = groups.centred[rows] / self.spread
        layer = dense @ self.inputs[groups.features.columns :] + self.bias
        layer += _multiply(arrays.uses, rows.start, rows.stop, by_part, first)
        active = np.maximum(layer[:, 1:], 0)
        return layer[:, 0] + active @ self.outputs, active, dense


@kernel
def _multiply(matrix: Csr, first: int, last: int, right: np.ndarray, shift: int) -> np.ndarray:
    """matrix[first:last, shift:] @ right"""
    indptr, indices, data = matrix
    product = np.zeros((last - first, right.shape[1]), dtype=np.float32)
    for row in range(last - first):
        for k in range(indptr[first + row], indptr[first + row + 1]):
            column, value = indices[k] - shift, data[k]
            for unit in range(right.shape[1]):
                product[row, unit] += value * right[column, unit]
    return product


@kernel
def _add_transposed(matrix: Csr, first: int, right: np.ndarray, total: np.ndarray, shift: int) -> None:
    """total += matrix[first:first + len(right), shift:].T @ right"""
    indptr, indices, data = matrix
    for row in range(len(right)):
        for k in range(indptr[first + row], indptr[first + row + 1]):
            column, value = indices[k] - shift, data[k]
            for unit in range(right.shape[1]):
                total[column, unit] += value * right[row, unit]
