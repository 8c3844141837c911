"""What every encoder's network offers, and the simplest one."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from helagui.core.model.aggregation import Aggregation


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
    """Images in [0, 1], (N, 3, size, size) -> (N, D)."""

    size: int

    def heat(self, images: Tensor, direction: Tensor) -> Tensor | None:
        """(N, H, W): how much each part of an image speaks for `direction`, a (D,) in features."""
        return None

    def aggregation(self) -> Aggregation | None:
        """The head that it was trained with, if it has one."""
        return None


class Pixels(Network):
    """A baseline that needs no weights."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, images: Tensor) -> Tensor:
        return images.flatten(1) - 0.5
