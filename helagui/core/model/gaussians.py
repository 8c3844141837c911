"""Diagonal Gaussians and the distances between them (Lee et al., WACV 2024, section 3.2)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Gaussian:
    """A batch of diagonal Gaussians: mean and variance are (..., D)."""

    mean: Tensor
    variance: Tensor

    @property
    def std(self) -> Tensor:
        return self.variance.sqrt()

    def __getitem__(self, index: Any) -> "Gaussian":
        return Gaussian(self.mean[index], self.variance[index])

    def sample(self) -> Tensor:
        """The reparameterisation trick: z = mu + sigma * eps, differentiable in mu and sigma."""
        return self.mean + self.std * torch.randn_like(self.mean)


def pool(images: Gaussian, membership: Tensor) -> Gaussian:
    """For each class, the Gaussian with the moments of its images' mixture.

    (..., N, D) and a 0/1 membership of (..., N, C) -> (..., C, D).
    """
    shares = (membership / membership.sum(-2, keepdim=True).clamp(min=1)).mT
    mean = shares @ images.mean
    spread = (images.mean - membership @ mean).square()
    return Gaussian(mean, shares @ (images.variance + spread))


def bhattacharyya(p: Gaussian, q: Gaussian) -> Tensor:
    """-log(1 - H^2) between diagonal Gaussians (eq. 7 and 9): (..., D) -> (...).

    H^2 itself rounds to 1 in high dimensions, where this form keeps its gradient.
    """
    return _bhattacharyya_by_dimension(p, q).sum(-1)


def hellinger(p: Gaussian, q: Gaussian) -> Tensor:
    """Eq. 9, each dimension's squared Hellinger distance, summed: (..., D) -> (...)."""
    return -torch.expm1(-_bhattacharyya_by_dimension(p, q)).sum(-1)


def kullback_leibler(p: Gaussian, q: Gaussian) -> Tensor:
    """KL(p || q): (..., D) -> (...)."""
    ratio = p.variance / q.variance
    return 0.5 * (ratio + (p.mean - q.mean).square() / q.variance - 1 - ratio.log()).sum(-1)


def _bhattacharyya_by_dimension(p: Gaussian, q: Gaussian) -> Tensor:
    variance = p.variance + q.variance
    separation = (p.mean - q.mean).square() / (4 * variance)
    mismatch = 0.5 * torch.log(variance / (2 * p.std * q.std))
    return separation + mismatch
