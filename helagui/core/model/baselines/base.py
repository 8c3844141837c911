"""What every baseline has: a backbone, and a way to fit a support set."""

import copy
from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from helagui.core.model.aggregation import Likelihood
from helagui.core.model.backbones import BACKBONES, both_ways
from helagui.core.runs.settings import Architecture

Scoring = Callable[[Tensor], Tensor]
"""Queries (..., Q, D) -> logits (..., Q, C)"""


class Baseline(nn.Module):
    title: str
    is_linear = False
    """Whether `fit` returns `linear(...)`, which an export can hold."""
    adapts_backbone = False
    """Whether `fit` changes the backbone, so that no image has features of its own."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.backbone = BACKBONES[architecture.backbone](architecture)
        self.features: int = self.backbone.features  # type: ignore[assignment]
        self.mirror = architecture.mirror

    def embed(self, images: Tensor) -> Tensor:
        """(N, 3, S, S) -> (N, features)"""
        if self.mirror and not self.training:
            return both_ways(self.backbone, images)
        return self.backbone(images)

    def rows(self, features: Tensor) -> Tensor:
        """What an encoder gives of `embed`'s features, and so what `fit` is given."""
        return features

    def fit(self, support: Tensor, membership: Tensor) -> Scoring:
        """(..., S, D), with a 1 for each image's class in (S, C)."""
        raise NotImplementedError

    def episode_loss(self, logits: Tensor, membership: Tensor) -> Tensor:
        return cross_entropy(logits, membership)

    def whole_class_layer(self, classes: int) -> nn.Module:
        """From features to logits over all the training classes, for pretraining."""
        return nn.Linear(self.features, classes)

    def for_scoring(self) -> Self:
        """A frozen copy without the backbone, on the CPU, where cached features are."""
        bare = copy.deepcopy(self, {id(self.backbone): nn.Identity()})
        return bare.cpu().eval().requires_grad_(False)


class OnUnitSphere(Baseline):
    """A baseline that compares by cosine, which is a dot product once rows have length 1."""

    def rows(self, features: Tensor) -> Tensor:
        return normalize(features, dim=-1)


def class_means(support: Tensor, membership: Tensor) -> Tensor:
    """(..., S, D) and (S, C) -> (..., C, D)"""
    return (membership / membership.sum(0)).T @ support


def linear(weights: Tensor) -> Likelihood:
    """The scorer `queries @ weights`, for weights of (..., D, C)."""
    return Likelihood(torch.zeros_like(weights), weights, torch.zeros_like(weights[..., :1, :]))
