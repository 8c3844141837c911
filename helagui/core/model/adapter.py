"""A HELA-VFA backbone over a frozen encoder's cached features."""

import torch
from torch import Tensor, nn

from helagui.core.model.attention import Attention
from helagui.core.runs.settings import Architecture

GRID = 4


class Adapter(nn.Module):
    """(N, features + channels * GRID * GRID) -> (N, features).

    It attends over the grid of patches and adds what it finds to the frozen features. That
    addition starts at zero, so training starts from the frozen encoder's accuracy.
    """

    def __init__(self, features: int, channels: int, architecture: Architecture) -> None:
        super().__init__()
        self.features, self.channels = features, channels
        width = architecture.width
        self.patches = nn.Sequential(
            nn.BatchNorm2d(channels, affine=False),
            nn.Dropout(0.2),
            nn.Conv2d(channels, width, 1),
            nn.GELU(),
            Attention(width) if architecture.attention else nn.Identity(),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(width * GRID * GRID, 2 * width),
            nn.BatchNorm1d(2 * width),
            nn.Linear(2 * width, features, bias=False),
        )
        nn.init.zeros_(self.patches[-1].weight)  # type: ignore[arg-type]
        self.scale: Tensor
        self.register_buffer("scale", torch.ones(()))

    def fit_scale(self, rows: Tensor) -> None:
        """One factor for all features, which gives them unit variance and changes no ranking."""
        self.scale.copy_(rows[:, : self.features].var(0).mean().rsqrt())

    def forward(self, rows: Tensor) -> Tensor:
        frozen, patches = rows[:, : self.features], rows[:, self.features :]
        return frozen * self.scale + self.patches(patches.unflatten(1, (self.channels, GRID, GRID)))


def feature_decoder(latent: int, outputs: int) -> nn.Module:
    """Eq. 13 with the cached features in place of the image."""
    return nn.Sequential(nn.Linear(latent, 64), nn.GELU(), nn.Linear(64, outputs))
