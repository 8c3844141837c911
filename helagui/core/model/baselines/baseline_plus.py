"""Baseline++ (Chen et al., 2019): a cosine classifier on whole classes, then one for each task.

The new one starts at the class means and sees all its examples at each step, so that the same
examples always give the same answer.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from helagui.core.model.baselines.base import OnUnitSphere, Scoring, class_means, linear

SCALE = 10
STEPS, RATE = 100, 0.01


class CosineLayer(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.directions = nn.Parameter(torch.randn(features, classes) / features**0.5)

    def forward(self, features: Tensor) -> Tensor:
        return SCALE * normalize(features, dim=-1) @ normalize(self.directions, dim=0)


class BaselinePlus(OnUnitSphere):
    title = "Baseline++"
    is_linear = True

    def whole_class_layer(self, classes: int) -> nn.Module:
        return CosineLayer(self.features, classes)

    def fit(self, support: Tensor, membership: Tensor) -> Scoring:
        """Gradient descent on the cross-entropy, with each class's direction kept at length 1."""
        shares = membership @ (1 / membership.mean(0))[:, None] / membership.numel()
        directions = normalize(class_means(support, membership).mT, dim=-2)
        for _ in range(STEPS):
            errors = (SCALE * support @ directions).softmax(-1) - membership
            gradient = SCALE * support.mT @ (shares * errors)
            directions = normalize(directions - RATE * gradient, dim=-2)
        return linear(SCALE * directions)
