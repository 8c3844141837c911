"""Channel, then spatial attention (eq. 1 to 3), as in CBAM (Woo et al., 2018).

Maps are handled with their channels last, which is how they lie in memory: reducing over the
usual axes instead makes the backward pass copy them, and doubles the time of a step on a CPU.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d


class ChannelAttention(nn.Module):
    """Eq. 1: (N, H, W, C) -> weights of (N, 1, 1, C)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(8, channels // 16)
        self.mlp = nn.Sequential(
            nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels)
        )

    def forward(self, maps: Tensor) -> Tensor:
        average = maps.sum((1, 2)) / (maps.shape[1] * maps.shape[2])
        peak = max_pool2d(maps.permute(0, 3, 1, 2), maps.shape[1:3]).flatten(1)
        return self.mlp(torch.stack([average, peak])).sum(0).sigmoid()[:, None, None]


class SpatialAttention(nn.Module):
    """Eq. 2: (N, H, W, C) -> weights of (N, H, W, 1)."""

    def __init__(self) -> None:
        super().__init__()
        self.filter = nn.Conv2d(2, 1, kernel_size=7, padding=3)

    def forward(self, maps: Tensor) -> Tensor:
        pooled = torch.stack([maps.sum(3) / maps.shape[3], maps.max(3).values], dim=1)
        return self.filter(pooled).sigmoid()[:, 0, :, :, None]


class Attention(nn.Module):
    """Eq. 3, on (N, C, H, W). Both weights start at one half, and are doubled to start at one."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.resting = False
        """While it is still the identity, it can be skipped: a third of a step's time on a CPU."""
        self.channel = ChannelAttention(channels)
        self.spatial = SpatialAttention()
        for layer in (self.channel.mlp[-1], self.spatial.filter):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def forward(self, maps: Tensor) -> Tensor:
        if self.resting:
            return maps
        maps = maps.permute(0, 2, 3, 1)
        maps = maps * (2 * self.channel(maps))
        return (maps * (2 * self.spatial(maps))).permute(0, 3, 1, 2)
