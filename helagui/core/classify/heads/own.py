"""A HELA-VFA run's own head: the module that its training scored with."""

from helagui.core.classify.heads.base import Support
from helagui.core.model.aggregation import Likelihood
from helagui.core.model.gaussians import Gaussian


def own(support: Support) -> Likelihood:
    """A weight w on a feature scales that feature's squared distance, and so its term, by w^2."""
    assert support.aggregation is not None
    assert support.variance is not None
    images = Gaussian(support.features, support.variance)
    classes = support.aggregation.classes(images, support.membership)
    return support.aggregation.likelihood(classes, support.weights.square())
