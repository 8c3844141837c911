"""Gaussian classes with one shrunk covariance.

Between Gaussians of equal covariance, the Hellinger distance orders classes as the Mahalanobis
distance does. So this is shrinkage LDA, with two changes. A mean of few images lies too far out
by an unknown amount, so each is first moved to the same distance from the centre. And a mean of
many lies nearer to everything, so it is charged for the noise that the smallest class's mean has.
"""

import torch
from torch import Tensor

from helagui.core.classify.covariance import Precision, ridge_for, squared_lengths
from helagui.core.classify.heads.base import Linear, Support

POOLED_WORTH = 10
"""How many of its own images the variance of all classes counts for, in a class's variance."""
MOST_MEASURED = 1000


def hellinger(support: Support, ridge: float) -> Linear:
    features = support.unit_features()
    precision, variances = shared_spread(support, features, ridge)
    return discriminant(
        support, support.class_means(features), precision, variances, support.given_sizes
    )


def shared_spread(support: Support, features: Tensor, ridge: float) -> tuple[Precision, Tensor]:
    """The precision, and under it each class's variance, (..., C), which equal classes can skip."""
    labels, sizes = support.membership.argmax(1), support.sizes
    residuals = features - support.class_means(features).index_select(-2, labels)
    shrinkage = ridge_for(residuals, sizes, ridge)
    precision = Precision.fit(residuals, shrinkage)
    if sizes.min() == sizes.max():
        return precision, torch.zeros_like(sizes)

    # The precision has seen these images, so take each one's length as if it had been left out.
    images = (sizes[labels] > 1).nonzero()[:, 0]
    images = images[:: len(images) // MOST_MEASURED + 1]
    own = sizes[labels[images]]
    lengths = precision.lengths(residuals.index_select(-2, images)) * own / (own - 1)
    plain = squared_lengths(residuals.index_select(-2, images)) * own / (own - 1)
    left_out = torch.minimum(lengths / (1 - lengths / shrinkage).clamp(min=1e-6), plain)
    members = support.membership[images]
    pooled = POOLED_WORTH * left_out.mean(-1, keepdim=True)
    return precision, (left_out @ members + pooled) / (members.sum(0) + POOLED_WORTH)


def discriminant(
    support: Support, means: Tensor, precision: Precision, variances: Tensor, sizes: Tensor
) -> Linear:
    """Scaled so that a class's own mean scores about 1, and the centre 0.

    Each mean is given the noise that it lacks, as if along an axis of its own. That moves the
    centre too, by 1 / C of it.
    """
    centre = means.mean(-2, keepdim=True)
    directions = precision.times(means - centre)
    lacking = variances * (1 / sizes.amin(-1, keepdim=True) - 1 / sizes)
    count = means.shape[-2]
    shift = (lacking - lacking.mean(-1, keepdim=True)) / count
    reach = (directions * (means - centre)).sum(-1) + lacking * (1 - 1 / count) - shift
    reach = reach.clamp(min=1e-12)
    scale = (reach * reach.mean(-1, keepdim=True)).sqrt()
    offsets = -((directions * centre).sum(-1) + shift) / scale
    return support.on_unit_queries(directions / scale.unsqueeze(-1), offsets)
