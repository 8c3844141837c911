"""What every encoder's network offers, and the simplest one."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from helagui.core.features.cards import Blueprint
from helagui.core.model.aggregation import Aggregation
from helagui.core.model.baselines.base import Baseline


@dataclass(frozen=True)
class Features:
    """(..., D) for some images. Only a HELA-VFA also says how unsure it is of each feature."""

    mean: Tensor
    variance: Tensor | None = None

    @classmethod
    def of(cls, rows: Tensor, gaussian: bool) -> "Features":
        """From a network's output, where any variances follow the means."""
        return cls(*rows.chunk(2, dim=-1)) if gaussian else cls(rows)

    def __len__(self) -> int:
        return len(self.mean)

    def __getitem__(self, index: Tensor) -> "Features":
        """Rows of an (N, D) table, for an index of any shape."""
        rows = torch.embedding(self.mean, index)
        return Features(rows, None if self.variance is None else self.variance[index])


class Network(nn.Module):
    """Prepared images in [0, 1], (N, 3, S, S) -> (N, D). Any variances follow the means."""

    features: int
    """D. Only a network with patches has to say."""
    patch_channels: int
    """C in `with_patches`."""

    def __init__(self, blueprint: Blueprint, weights: Path | None = None) -> None:
        """`weights` is a pretrained checkpoint. With none, a model file's state is loaded later."""
        super().__init__()

    def with_patches(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """For a family that has patches: the features, and the patches as (N, C, H, W)."""
        raise NotImplementedError

    def sparsely(self, images: Tensor, share: float) -> Tensor:
        """The features from a random `share` of the rows and columns of patches, if it has any."""
        return self(images)

    def heat(self, images: Tensor, direction: Tensor) -> Tensor | None:
        """(N, H, W): how much each part of an image speaks for `direction`, a (D,) in features."""
        return None

    def aggregation(self) -> Aggregation | Baseline | None:
        """The head that it was trained with, if it has one."""
        return None


class Pixels(Network):
    def forward(self, images: Tensor) -> Tensor:
        return images.flatten(1) - 0.5


def side_by_side(rows: Tensor, views: int) -> Tensor:
    """Each image's views as one row of their usual length: (N * V, D) -> (N, V * D)."""
    return rows if views == 1 else rows.reshape(-1, views * rows.shape[1]) / views**0.5
