"""What a head is given, and what it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.base.progress import report
from helagui.core.classify.heads.unit_rows import UnitRows
from helagui.core.model.aggregation import Aggregation
from helagui.core.model.baselines.base import Baseline

SLOW_FROM = 1000
"""With so many images, a fit reports its progress and can be cancelled."""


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
    is_masked: bool = True
    """False where every weight is 1, which saves a copy of the features."""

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
        return normalize(self.features * self.weights if self.is_masked else self.features, dim=-1)

    def unit_rows(self, features: Tensor) -> UnitRows:
        return UnitRows.of(features, self.weights if self.is_masked else None)

    @property
    def class_shares(self) -> Tensor:
        """(C, S): each image's share of its class."""
        return (self.membership / self.sizes).T

    @property
    def pile(self) -> Tensor | None:
        """`unlabelled`, unless they are too few to hold an image of each class."""
        if self.unlabelled is None or self.unlabelled.shape[-2] < self.membership.shape[1]:
            return None
        return self.unlabelled

    def steps(self, count: int) -> Iterator[int]:
        """`range(count)`, for the loop of a fit."""
        images = len(self.membership) + (0 if self.pile is None else self.pile.shape[-2])
        for step in range(count):
            if images >= SLOW_FROM and self.features.ndim == 2:  # Episodes count themselves.
                report("Fitting the head", step, count)
            yield step

    def on_unit_queries(self, directions: Tensor, offsets: Tensor) -> "Linear":
        """The scorer `directions . q + offsets`, where q is masked and scaled to length 1."""
        if not self.is_masked:
            return Linear(directions, offsets.unsqueeze(-2), torch.ones(1, 1))
        weights = self.query_weights
        return Linear(directions * weights, offsets.unsqueeze(-2), weights.square())


@dataclass(frozen=True)
class Linear:
    directions: Tensor
    """(..., C, D)"""
    offsets: Tensor
    """(..., 1, C)"""
    metric: Tensor | None = None
    """(..., 1, D), or (1, 1) if they are all alike. With it, a query is first divided by its length
    under these weights."""

    def __call__(self, queries: Tensor) -> Tensor:
        """(..., Q, D) -> logits (..., Q, C)"""
        scores = queries @ self.directions.mT
        if self.metric is None:
            return scores + self.offsets
        if self.metric.shape[-1] == 1:
            squares = torch.linalg.vector_norm(queries, dim=-1, keepdim=True).square() * self.metric
        else:
            squares = queries.square() @ self.metric.mT
        return scores / (squares + 1e-24).sqrt() + self.offsets


Scorer = Callable[[Tensor], Tensor]
"""Queries, (..., Q, D) -> logits, (..., Q, C). Each query is scored apart from the others."""
