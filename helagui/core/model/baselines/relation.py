"""Relation Network (Sung et al., 2018): a small network learns to compare two feature maps.

A class's map is the mean of its examples', not the paper's sum, so that one run serves any number
of shots. The paper's Conv-4 skips two poolings; here any backbone skips its last.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from helagui.core.base.errors import UserError
from helagui.core.model.baselines.base import Baseline, Scoring, class_means
from helagui.core.runs.settings import Architecture

FILTERS, HIDDEN = 64, 8
PAIRS_AT_ONCE = 4096


def _after_convolution() -> list[nn.Module]:
    return [nn.BatchNorm2d(FILTERS), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()]


class RelationNetwork(Baseline):
    title = "RelationNet"

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        if not hasattr(self.backbone, "maps"):
            raise UserError("A Relation Network compares feature maps: use resnet12 or conv4.")
        *_, last_pooling = (m for m in self.backbone.modules() if isinstance(m, nn.MaxPool2d))
        last_pooling.kernel_size = last_pooling.stride = 1
        size = architecture.image_size
        with torch.no_grad():
            self.shape = self.backbone.maps(torch.rand(2, 3, size, size)).shape[1:]  # type: ignore[operator]
        self.features = self.shape.numel()

        # A convolution of two stacked maps is a sum of two, and neither needs repeating for a pair.
        self.of_class = nn.Conv2d(self.shape[0], FILTERS, 3, padding=1, bias=False)
        self.of_query = nn.Conv2d(self.shape[0], FILTERS, 3, padding=1, bias=False)
        side = (self.shape[1] + 3) // 4
        self.relation = nn.Sequential(
            *_after_convolution(),
            nn.Conv2d(FILTERS, FILTERS, 3, padding=1, bias=False),
            *_after_convolution(),
            nn.Flatten(),
            nn.Linear(FILTERS * side**2, HIDDEN),
            nn.LeakyReLU(0.1),
            nn.Linear(HIDDEN, 1),
        )

    def embed(self, images: Tensor) -> Tensor:
        return self.backbone.maps(images).flatten(1)  # type: ignore[operator]

    def fit(self, support: Tensor, membership: Tensor) -> Scoring:
        classes = self._convolved(self.of_class, class_means(support, membership)).unsqueeze(-5)

        def compare(queries: Tensor) -> Tensor:
            pairs = classes + self._convolved(self.of_query, queries).unsqueeze(-4)
            return self.relation(pairs.flatten(0, -4)).view(pairs.shape[:-3])

        def score(queries: Tensor) -> Tensor:
            count = max(1, PAIRS_AT_ONCE // classes.shape[:-3].numel())
            return torch.cat([compare(part) for part in queries.split(count, -2)], dim=-2)

        return score

    def episode_loss(self, logits: Tensor, membership: Tensor) -> Tensor:
        """Eq. 2: the relation score, a sigmoid, is regressed to 1 for a match and 0 otherwise."""
        return mse_loss(logits.sigmoid(), membership, reduction="sum") / len(logits)

    def _convolved(self, convolution: nn.Module, rows: Tensor) -> Tensor:
        """(..., D) -> (..., FILTERS, H, W)"""
        return convolution(rows.reshape(-1, *self.shape)).unflatten(0, rows.shape[:-1])
