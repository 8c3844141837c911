"""The covariance that all classes share, from far fewer images than there are features."""

from dataclasses import dataclass

import torch
from torch import Tensor

RIDGE = 0.15
"""As a share of the within-class variance summed over all features."""


@dataclass(frozen=True)
class Precision:
    """The inverse of (within-class scatter + ridge), up to a factor: I - basis^T basis."""

    basis: Tensor
    """(..., min(S, D), D)"""

    @classmethod
    def fit(cls, features: Tensor, membership: Tensor, ridge: float = RIDGE) -> "Precision":
        """(..., S, D) and (S, C). By Woodbury's identity, only an S x S system is solved."""
        count, classes = membership.shape
        residuals = features - membership @ ((membership / membership.sum(0)).T @ features)
        if count > features.shape[-1]:
            residuals = torch.linalg.qr(residuals).R
        gram = residuals @ residuals.mT
        scatter = gram.diagonal(dim1=-2, dim2=-1)
        scatter += ridge * scatter.sum(-1, keepdim=True) / max(count - classes, 1) + 1e-7
        identity = torch.eye(gram.shape[-1])
        whiten = torch.linalg.solve_triangular(torch.linalg.cholesky(gram), identity, upper=False)
        return cls(whiten @ residuals)

    def times(self, vectors: Tensor) -> Tensor:
        """(..., N, D) -> (..., N, D)"""
        return vectors - (vectors @ self.basis.mT) @ self.basis
