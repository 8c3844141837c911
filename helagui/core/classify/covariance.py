"""The covariance that all classes share, often from far fewer images than there are features."""

from dataclasses import dataclass

import torch
from torch import Tensor

RIDGE = 0.15
"""As a share of the within-class variance summed over all features."""
LONE_RIVAL = 40
"""How many more ridges are added where one of two classes supplies all the scatter."""


@dataclass(frozen=True)
class Precision:
    """The inverse of (within-class scatter + ridge), up to a factor: I - basis^T basis."""

    basis: Tensor
    """(..., R, D)"""

    @classmethod
    def fit(cls, residuals: Tensor, ridge: Tensor) -> "Precision":
        """(..., S, D) and (..., 1). By Woodbury's identity, only an S x S system is solved."""
        if residuals.shape[-2] > residuals.shape[-1]:  # D rows with the same scatter will do.
            scatter = (residuals.mT @ residuals).double()
            scatter.diagonal(dim1=-2, dim2=-1).add_(ridge / 100)  # Or rounding leaves it singular.
            residuals = torch.linalg.cholesky(scatter).mT.float()
        gram = residuals @ residuals.mT
        gram.diagonal(dim1=-2, dim2=-1).add_(ridge)
        factor = torch.linalg.cholesky(gram)
        if gram.shape[-1] > 256:
            return cls(torch.linalg.solve_triangular(factor, residuals, upper=False))
        identity = torch.eye(gram.shape[-1])  # For small systems, inverting first is quicker.
        return cls(torch.linalg.solve_triangular(factor, identity, upper=False) @ residuals)

    def times(self, vectors: Tensor) -> Tensor:
        """(..., N, D) -> (..., N, D)"""
        return vectors - (vectors @ self.basis.mT) @ self.basis

    def lengths(self, vectors: Tensor) -> Tensor:
        """Squared Mahalanobis lengths: (..., N, D) -> (..., N)."""
        return squared_lengths(vectors) - squared_lengths(vectors @ self.basis.mT)


def squared_lengths(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1).square()


def ridge_for(residuals: Tensor, sizes: Tensor, share: float) -> Tensor:
    """(..., S, D) and each class's size (C,) -> (..., 1).

    A scatter that comes from a few of the classes says less of the rest, so it is shrunk more.
    With few rivals it also hides much of what tells them apart, and is shrunk more again.
    """
    spare = sizes - 1
    if not spare.any():
        return torch.ones(1)
    lopsidedness = len(sizes) * spare.square().sum() / spare.sum().square()
    variance = squared_lengths(residuals).sum(-1, keepdim=True) / spare.sum()
    rivals = max(len(sizes) - 1, 1)
    return (
        share * (lopsidedness + LONE_RIVAL * ((lopsidedness - 1) / rivals**2) ** 2) * variance
        + 1e-7
    )


def strongest(residuals: Tensor, count: int) -> Tensor:
    """(S, D) -> at most `count` rows that hold most of the scatter, by subspace iteration."""
    if len(residuals) <= count:
        return residuals
    rows = residuals[torch.linspace(0, len(residuals) - 1, count).long()]
    for _ in range(2):
        rows = torch.linalg.qr(residuals @ rows.T).Q.T @ residuals
    return rows
