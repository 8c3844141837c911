"""The test for "none of these": how unlike every class an image is."""

from dataclasses import dataclass
from statistics import NormalDist

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from helagui.core.classify.covariance import Precision

USUAL_SPREAD, USUAL_SPREAD_WORTH = 0.33, 8
"""Of known images' scores across the tuning suite, and how many images that belief counts for."""
ONE_SHOT_MARGIN = 0.65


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
    """(C,): 1 + 1 / n. A mean of n images is uncertain, so its class seems that much wider."""

    @classmethod
    def fit(cls, features: Tensor, labels: Tensor) -> "Novelty":
        features = normalize(features, dim=-1)
        membership = one_hot(labels).float()
        means = (membership / membership.sum(0)).T @ features
        centre = means.mean(0, keepdim=True)
        precision = Precision.fit(features, membership)
        directions = precision.times(means - centre)
        reach = (directions * (means - centre)).sum(-1)
        return cls(centre, precision.basis, directions, reach, 1 + 1 / membership.sum(0))

    def __call__(self, queries: Tensor) -> Tensor:
        """(Q, D) -> (Q,); higher is stranger."""
        queries = normalize(queries, dim=-1) - self.centre
        to_centre = queries.square().sum(-1) - (queries @ self.basis.T).square().sum(-1)
        to_classes = to_centre[:, None] + self.reach - 2 * queries @ self.directions.T
        to_class = (to_classes / self.inflation).amin(-1)
        return to_class.clamp(min=1e-8).log() - 0.5 * to_centre.clamp(min=1e-8).log()

    def usual_range(self, held_out: Tensor) -> tuple[float, float]:
        """The centre and spread of known images' scores, from held-out support images' scores.

        Both are quantiles, which one wrong label barely moves. With too few to go on, the classes'
        distance from each other stands in: a known image is seldom as far from all of them.
        """
        count = len(held_out)
        if count < 3:
            classes = len(self.reach)
            apart = 2 * self.reach.sum().clamp(min=1e-8) / (classes - 1)
            edge = (apart / 2).log() - 0.5 * (apart * (1 + 1 / classes) / 2).log()
            return float(edge) - ONE_SHOT_MARGIN, USUAL_SPREAD
        middle = held_out.quantile(0.5)
        spread = float(held_out.quantile(0.8) - middle) / 0.842  # Only the upper side matters.
        variance = count * spread**2 + USUAL_SPREAD_WORTH * USUAL_SPREAD**2
        return float(middle), (variance / (count + USUAL_SPREAD_WORTH) * (1 + 2 / count)) ** 0.5


def threshold(middle: float, spread: float, keep: float) -> float:
    """The score that a share `keep` of known images should stay under."""
    return torch.inf if keep >= 1 else NormalDist(middle, spread).inv_cdf(keep)
