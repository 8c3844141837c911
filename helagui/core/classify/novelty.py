"""The test for "none of these": how unlike every class an image is."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.classify.covariance import RIDGE, Precision, ridge_for, squared_lengths, strongest

RANK = 48
"""Directions of within-class variation that are discounted. Every query pays for each."""
ROUNDING = 1e-6


@dataclass(frozen=True)
class Novelty:
    """log(d^2 to the nearest class) - log(d^2 to the centre) / 2, by Mahalanobis distance.

    The second term discounts images that are merely far from everything that they resemble
    (compare Ren et al., 2021).
    """

    centre: Tensor
    """(1, D)"""
    basis: Tensor
    """(R, D), of the shared covariance."""
    directions: Tensor
    """(C, D): the precision times each centred class mean."""
    reach: Tensor
    """(C,): each class's squared distance from the centre."""
    inflation: Tensor
    """(C,): how wide each class is. A mean of n images is uncertain, which adds 1 / n."""

    @classmethod
    def fit(cls, features: Tensor, labels: Tensor) -> "Novelty":
        features, sizes = normalize(features, dim=-1), labels.bincount().float()
        means = torch.zeros(len(sizes), features.shape[1]).index_add_(0, labels, features)
        means /= sizes[:, None]
        residuals = features.sub_(means[labels])
        precision = Precision.fit(strongest(residuals, RANK), ridge_for(residuals, sizes, RIDGE))
        centre = means.mean(0, keepdim=True)
        directions = precision.times(means - centre)
        reach = (directions * (means - centre)).sum(-1)
        return cls(centre, precision.basis, directions, reach, 1 + 1 / sizes)

    def __call__(self, queries: Tensor) -> Tensor:
        """(Q, D) -> (Q,); higher is stranger. It ignores features past those it was fitted to."""
        queries = queries[:, : self.centre.shape[1]]
        # One product gives every part of q - c, for the unit query q and the centre c.
        axes = torch.cat([self.centre, self.basis, self.directions])
        lengths = torch.linalg.vector_norm(queries, dim=-1, keepdim=True).clamp(min=1e-12)
        parts = queries @ axes.T / lengths - self.centre @ axes.T
        along, discounted, towards = parts.split([1, len(self.basis), len(self.reach)], dim=-1)
        plain = 1 - squared_lengths(self.centre) - 2 * along[:, 0]
        to_centre = plain - squared_lengths(discounted)
        to_class = ((to_centre[:, None] + self.reach - 2 * towards) / self.inflation).amin(-1)
        return to_class.clamp(min=ROUNDING).log() - 0.5 * to_centre.clamp(min=ROUNDING).log()

    def halfway(self) -> float:
        """The score of an image that is as far from every class as they are from each other."""
        classes = len(self.reach)
        apart = 2 * self.reach.sum().clamp(min=ROUNDING) / (classes - 1)
        return float((apart / 2).log() - 0.5 * (apart * (1 + 1 / classes) / 2).log())
