"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch has one, but it always works in bfloat16, which is very slow on processors that lack it.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
ADAM_SIZE = 0.2  # root mean square of a typical Adam update, so that the two can share a learning rate
POLYNOMIAL = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push every singular value towards 1 by Newton-Schulz steps. matrices: (count, rows, columns)."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    linear, cubic, quintic = POLYNOMIAL
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(
            gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear
        )
    return matrices


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = {}
        for matrix in matrices:
            by_shape.setdefault(matrix.shape, []).append(matrix)
        super().__init__(
            [{"params": group} for group in by_shape.values()], {"lr": lr, "weight_decay": weight_decay}
        )

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonalise(gradients.lerp_(momentum, MOMENTUM))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * group["weight_decay"])
                matrix.sub_(update, alpha=rate * ADAM_SIZE * max(matrix.shape) ** 0.5)
