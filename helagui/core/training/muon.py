"""Muon (Jordan et al., 2024) for convolutions, which torch.optim.Muon does not accept."""

from collections.abc import Iterable

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, with each filter bank's update made orthogonal."""

    def __init__(
        self, filters: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(filters, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.9})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                state = self.state[weight]
                if not state:
                    state["velocity"] = torch.zeros_like(weight)
                velocity = state["velocity"].lerp_(weight.grad, 1 - group["momentum"])
                update = weight.grad.lerp(velocity, group["momentum"]).permute(0, 2, 3, 1)
                update = _orthogonalise(update.flatten(1).to(self.dtype)).view(update.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.permute(0, 3, 1, 2), alpha=group["lr"])


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations, which push every singular value towards 1."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
