"""From support images to class Gaussians, and from those to a query's scores (eq. 10)."""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from helagui.core.model.gaussians import Gaussian, pool


@dataclass(frozen=True)
class Likelihood:
    """Each class's log likelihood of z, up to a constant, as a quadratic in z."""

    square: Tensor
    """(..., D, C)"""
    linear: Tensor
    """(..., D, C)"""
    offset: Tensor
    """(..., 1, C)"""

    def __call__(self, z: Tensor) -> Tensor:
        """(..., Q, D) -> (..., Q, C)"""
        return z.square() @ self.square + z @ self.linear + self.offset


class Aggregation(nn.Module):
    """The head that training scores with, and that a finished run predicts with."""

    def __init__(self, latent: int, shrinkage: float, gate: bool) -> None:
        super().__init__()
        self.shrinkage, self.gate = shrinkage, gate
        self.shared_log_variance = nn.Parameter(torch.zeros(latent))
        self.log_temperature = nn.Parameter(torch.tensor(2.0))

    def for_scoring(self) -> "Aggregation":
        """A frozen copy on the CPU, where cached features are."""
        return copy.deepcopy(self).cpu().requires_grad_(False)

    def classes(self, images: Gaussian, membership: Tensor) -> Gaussian:
        """(..., N, D) and (..., N, C) -> (..., C, D).

        A few images give a noisy variance, so it is drawn towards one that all classes share.
        """
        pooled = pool(images, membership)
        variance = pooled.variance.lerp(self.shared_log_variance.exp(), self.shrinkage)
        return Gaussian(pooled.mean, variance.clamp(min=1e-6))

    def likelihood(self, classes: Gaussian, weights: Tensor | float = 1.0) -> Likelihood:
        """`weights` scales each dimension's share of the log likelihood.

        VFA's gate (Han et al., 2023) multiplies the query, and so the mean that it is compared
        with, by sigmoid(mu_c + sigma_c).
        """
        scale = weights * self.log_temperature.exp() / classes.mean.shape[-1]
        precision = scale / classes.variance
        if self.gate:
            precision = precision * torch.sigmoid(classes.mean + classes.std).square()
        offset = precision * classes.mean.square() + scale * classes.variance.log()
        return Likelihood(
            square=-0.5 * precision.mT,
            linear=(precision * classes.mean).mT,
            offset=-0.5 * offset.sum(-1).unsqueeze(-2),
        )
