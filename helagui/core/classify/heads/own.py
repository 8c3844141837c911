"""A run's own head: the module that its training scored with."""

from dataclasses import replace

from helagui.core.classify.heads.base import Support
from helagui.core.model.baselines.base import Baseline, Scoring
from helagui.core.model.gaussians import Gaussian


def own(support: Support) -> Scoring:
    """A weight w on a feature scales that feature's squared distance, and so its term, by w^2."""
    if isinstance(support.aggregation, Baseline):
        return support.aggregation.fit(support.features, support.membership)
    assert support.aggregation is not None
    assert support.variance is not None
    images = Gaussian(support.features, support.variance)
    classes = support.aggregation.classes(images, support.membership)
    scorer = support.aggregation.likelihood(classes, support.weights.square())

    # A mean of many images lies nearer to everything: charge it the smallest class's noise.
    sizes = support.sizes
    residuals = support.features - support.membership @ support.class_means(support.features)
    variance = residuals.square().sum(-2, keepdim=True) / (sizes - 1).sum().clamp(min=1)
    lacking = (variance @ scorer.square) * (1 / support.given_sizes.min() - 1 / support.given_sizes)
    return replace(scorer, offset=scorer.offset + lacking)
