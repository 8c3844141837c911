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
            weights = [weight for weight in group["params"] if weight.grad is not None]
            if not weights:
                continue
            for weight in weights:
                if not self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
            gradients = [weight.grad for weight in weights]
            velocities = [self.state[weight]["velocity"] for weight in weights]
            torch._foreach_lerp_(velocities, gradients, 1 - group["momentum"])
            updates = list(torch._foreach_lerp(gradients, velocities, group["momentum"]))
            for update in updates:
                filters = update.permute(0, 2, 3, 1)
                filters.copy_(_orthogonalise(filters.flatten(1).to(self.dtype)).view(filters.shape))
            torch._foreach_add_(updates, weights, alpha=group["weight_decay"])
            torch._foreach_mul_(updates, group["lr"])
            torch._foreach_sub_(weights, updates)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations, which push every singular value towards 1."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
