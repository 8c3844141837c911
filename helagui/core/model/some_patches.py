"""Showing a vision transformer only some rows and columns of an image's patches."""

import math

import torch
from torch import Tensor, nn


class SomePatches(nn.Module):
    """It stands where timm drops patches. What is left is still a grid, with the same middle."""

    def __init__(self, share: float, prefix_tokens: int) -> None:
        super().__init__()
        self.share, self.prefix_tokens = share, prefix_tokens

    def forward(self, tokens: Tensor) -> Tensor:
        """(N, prefix + side^2, C) -> (N, prefix + (share * side)^2, C)"""
        prefix, patches = tokens[:, : self.prefix_tokens], tokens[:, self.prefix_tokens :]
        side = math.isqrt(patches.shape[1])
        kept = max(1, round(self.share * side))
        lines = torch.rand(2, len(tokens), side).argsort()[..., :kept].sort().values
        places = (side * lines[0, :, :, None] + lines[1, :, None, :]).flatten(1).to(tokens.device)
        return torch.cat([prefix, patches.take_along_dim(places[..., None], dim=1)], dim=1)
