"""MAML (Finn et al., 2017): weights from which a few gradient steps learn a task.

The whole network adapts, so an image's "features" are its pixels. Two things differ from the paper.
The last layer starts at zero (Kao et al., 2022), so that one run serves any number of ways. And
batch statistics come from the examples alone (Bronskill et al., 2020), so that no query's answer
depends on the other queries.
"""

import copy
import threading
from typing import Self

import torch
from torch import Tensor, nn
from torch.func import functional_call, grad

from helagui.core.model.baselines.base import Baseline, Scoring
from helagui.core.runs.settings import Architecture

RATE, CONV4_RATE = 0.03, 0.1
"""Of the inner steps. At Conv-4's, a ResNet-12 diverges."""
TRAINING_STEPS, TEST_STEPS = 5, 10
QUERIES_AT_ONCE = 256

Weights = dict[str, Tensor]
Adapted = tuple[Weights, Tensor]
"""The backbone's weights and the last layer."""
_swapping_weights = threading.RLock()
"""`functional_call` puts its weights into the module while it runs."""


class SupportNorm(nn.Module):
    """Batch normalisation by the statistics of the first `examples` rows."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.examples = 0

    def forward(self, maps: Tensor) -> Tensor:
        """With the channels last, as they lie in memory, which spares the gradients a copy."""
        maps = maps.permute(0, 2, 3, 1)
        examples = maps[: self.examples] if self.examples < len(maps) else maps
        count = examples.shape[:3].numel()
        mean = examples.sum((0, 1, 2)) / count
        variance = ((examples * examples).sum((0, 1, 2)) / count - mean * mean).clamp(min=0)
        scale = self.weight * (variance + 1e-5).rsqrt()
        return torch.addcmul(self.bias - mean * scale, maps, scale).permute(0, 3, 1, 2)


class Maml(Baseline):
    title = "MAML"
    adapts_backbone = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.size = architecture.image_size
        self.rate = CONV4_RATE if architecture.backbone == "conv4" else RATE
        for name, module in list(self.backbone.named_modules()):
            if isinstance(module, nn.BatchNorm2d):
                self.backbone.set_submodule(name, SupportNorm(module.num_features))

    def embed(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1).flatten(1)

    def for_scoring(self) -> Self:
        """It keeps its backbone, and its CUDA device if it has one."""
        frozen = copy.deepcopy(self).eval().requires_grad_(False)
        return frozen if next(self.parameters()).is_cuda else frozen.cpu()

    def fit(self, support: Tensor, membership: Tensor) -> Scoring:
        if support.ndim > 2:  # Each episode has weights of its own.
            scorers = [self.fit(episode, membership) for episode in support]
            return lambda queries: torch.stack(
                [scorer(own) for scorer, own in zip(scorers, queries, strict=True)]
            )
        with _swapping_weights:
            weights: Weights = dict(self.backbone.named_parameters())
        device = next(iter(weights.values())).device
        support, membership = support.to(device), membership.to(device)
        adapted = self._adapted(weights, support, membership)

        def score(queries: Tensor) -> Tensor:
            parts = [
                self._logits(adapted, support, part.to(device))[len(support) :]
                for part in queries.split(QUERIES_AT_ONCE)
            ]
            return torch.cat(parts).to(queries.device)

        return score

    def _adapted(self, weights: Weights, support: Tensor, membership: Tensor) -> Adapted:
        """After the inner steps on one task."""
        ways = membership.shape[1]
        targets = membership / membership.sum(0) / ways  # Each class counts the same.

        def loss(adapted: Adapted) -> Tensor:
            return -(targets * self._logits(adapted, support, support[:0]).log_softmax(-1)).sum()

        layer = support.new_zeros(self.features, ways)
        for _ in range(TRAINING_STEPS if self.training else TEST_STEPS):
            slopes, layer_slope = grad(loss)((weights, layer))
            weights = {name: weights[name] - self.rate * slopes[name] for name in weights}
            # A class's weights move as far as they would among five classes.
            layer = layer - self.rate * ways / 5 * layer_slope
        return weights, layer

    def _logits(self, adapted: Adapted, support: Tensor, queries: Tensor) -> Tensor:
        """(S + Q, C)"""
        weights, layer = adapted
        images = torch.cat([support, queries]).view(-1, self.size, self.size, 3).permute(0, 3, 1, 2)
        with _swapping_weights:
            for module in self.backbone.modules():
                if isinstance(module, SupportNorm):
                    module.examples = len(support)
            return functional_call(self.backbone, weights, images) @ layer
