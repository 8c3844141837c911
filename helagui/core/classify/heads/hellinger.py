"""Gaussian classes with one shrunk covariance.

Between Gaussians of equal covariance, the Hellinger distance orders classes as the Mahalanobis
distance does. So this is shrinkage LDA, with one change: each class mean is first moved to the
same distance from the centre, since a mean of few images lies too far out by an unknown amount.
"""

from torch import Tensor

from helagui.core.classify.covariance import Precision
from helagui.core.classify.heads.base import Linear, Support


def hellinger(support: Support, ridge: float) -> Linear:
    features = support.unit_features()
    precision = Precision.fit(features, support.membership, ridge)
    return discriminant(support, support.class_means(features), precision)


def discriminant(support: Support, means: Tensor, precision: Precision) -> Linear:
    """Scaled so that a class's own mean scores about 1, and the centre 0."""
    centre = means.mean(-2, keepdim=True)
    directions = precision.times(means - centre)
    reach = (directions * (means - centre)).sum(-1, keepdim=True).clamp(min=1e-12)
    directions = directions / (reach * reach.mean(-2, keepdim=True)).sqrt()
    return support.on_unit_queries(directions, -(directions * centre).sum(-1))
