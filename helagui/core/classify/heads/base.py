"""What a head is given, and what it returns."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.model.aggregation import Aggregation, Likelihood
from helagui.core.model.baselines.base import Baseline


@dataclass(frozen=True)
class Support:
    """A labelled support set. Any leading dimensions are episodes."""

    features: Tensor
    """(..., S, D)"""
    membership: Tensor
    """(S, C): 1 where an image belongs to a class."""
    weights: Tensor
    """(..., 1, D): the mask, by which features are multiplied."""
    weigh_queries: bool = True
    variance: Tensor | None = None
    aggregation: Aggregation | Baseline | None = None
    """A run's own head. A HELA-VFA's also needs `variance`."""
    unlabelled: Tensor | None = None
    """(..., Q, D), for a transductive head only."""
    picked: Tensor | None = None
    """(S,): whether each image was picked for being hard, if any was."""

    @property
    def query_weights(self) -> Tensor:
        return self.weights if self.weigh_queries else torch.ones_like(self.weights)

    @property
    def sizes(self) -> Tensor:
        """(C,)"""
        return self.membership.sum(0)

    @property
    def given_sizes(self) -> Tensor:
        """(C,): `sizes`, but with every class having as many picked images as the smallest.

        A class that grew by hard images is a wide one, so its mean is no surer for them.
        """
        if self.picked is None:
            return self.sizes
        picked = self.picked.float() @ self.membership
        return (self.sizes - picked + picked[self.sizes.argmin()]).clamp(min=1)

    def class_means(self, features: Tensor) -> Tensor:
        """(..., S, D) -> (..., C, D)"""
        return self.membership.T @ features / self.sizes[:, None]

    def unit_features(self) -> Tensor:
        return normalize(self.features * self.weights, dim=-1)

    def on_unit_queries(self, directions: Tensor, offsets: Tensor) -> "Linear":
        """The scorer `directions . q + offsets`, where q is masked and scaled to length 1."""
        weights = self.query_weights
        return Linear(directions * weights, offsets.unsqueeze(-2), weights.square())


@dataclass(frozen=True)
class Linear:
    directions: Tensor
    """(..., C, D)"""
    offsets: Tensor
    """(..., 1, C)"""
    metric: Tensor | None = None
    """(..., 1, D). With it, a query is first divided by its length under these weights."""

    def __call__(self, queries: Tensor) -> Tensor:
        """(..., Q, D) -> logits (..., Q, C)"""
        scores = queries @ self.directions.mT
        if self.metric is not None:
            scores = scores / (queries.square() @ self.metric.mT + 1e-24).sqrt()
        return scores + self.offsets


Scorer = Linear | Likelihood
