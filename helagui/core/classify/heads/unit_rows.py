"""Features scaled to length 1, without a scaled copy of them, which costs more than using them."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class UnitRows:
    rows: Tensor
    """(..., N, D)"""
    scales: Tensor
    """(..., 1, N)"""

    @classmethod
    def of(cls, features: Tensor, weights: Tensor | None = None) -> "UnitRows":
        """The features are masked by any `weights` first."""
        rows = features if weights is None else features * weights
        lengths = torch.linalg.vector_norm(rows, dim=-1).unsqueeze(-2)
        return cls(rows, 1 / lengths.clamp(min=1e-12))

    def dot(self, vectors: Tensor) -> Tensor:
        """(..., C, D) -> (..., C, N)"""
        return (vectors @ self.rows.mT).mul_(self.scales)

    def summed(self, shares: Tensor) -> Tensor:
        """(..., C, N) -> (..., C, D)"""
        return (shares * self.scales) @ self.rows

    def mean(self) -> Tensor:
        """(..., 1, D)"""
        return (self.scales / self.rows.shape[-2]) @ self.rows
