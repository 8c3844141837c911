"""Random views of an image that leave its class as it was."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from helagui.core.improving.symmetry import MOVES, allowed_moves

ZOOM, STRETCH, TILT, SHIFT = (-0.25, 0.1), 0.1, 0.2, 0.12
"""The first two as logarithms, the tilt in radians, and the shift of half the side."""
LIGHT, MOST_LIGHT = 1.5, 0.4
"""Brightness and colour vary this many times as far as a class's examples do, up to a limit."""


class Freedom(NamedTuple):
    """How far the views may stray."""

    moves: Tensor
    """(C, 3): whether each class may be turned or mirrored in each way."""
    brightness: float
    tint: float

    @classmethod
    def of(cls, examples: Tensor, labels: Tensor) -> "Freedom":
        return cls(allowed_moves(examples, labels), *light_within_classes(examples, labels))


def light_within_classes(images: Tensor, labels: Tensor) -> tuple[float, float]:
    """How far brightness and tint may vary, as logarithms. Either may be what tells a class."""
    levels = (images.mean((2, 3)) + 0.02).log()
    sizes = labels.bincount()
    means = torch.zeros(len(sizes), levels.shape[1]).index_add_(0, labels, levels) / sizes[:, None]
    residuals = (levels - means[labels]) * (len(labels) / max(len(labels) - len(sizes), 1)) ** 0.5
    brightness = residuals.mean(1, keepdim=True)
    spreads = (part.square().mean().sqrt() for part in (brightness, residuals - brightness))
    first, second = (min(LIGHT * float(spread), MOST_LIGHT) for spread in spreads)
    return first, second


def random_views(images: Tensor, labels: Tensor, freedom: Freedom) -> Tensor:
    """(N, channels, S, S) in [0, 1]. The draws are made on the CPU, so any device gets the same."""
    count, channels = images.shape[:2]
    is_moved = freedom.moves[labels] & (torch.rand(count, len(MOVES)) < 0.5)
    for move, chosen in zip(MOVES, is_moved.to(images.device).T, strict=True):
        images = torch.where(chosen[:, None, None, None], move(images), images)
    grid = affine_grid(_warps(count).to(images.device), list(images.shape), align_corners=False)
    images = grid_sample(images, grid, padding_mode="reflection", align_corners=False)

    gamma = (freedom.brightness * _within_one(count, 1, 1, 1)).exp()
    gain = freedom.brightness * _within_one(count, 1, 1, 1)
    gain = (gain + freedom.tint * _within_one(count, channels, 1, 1)).exp()
    return (images ** gamma.to(images.device) * gain.to(images.device)).clamp(0, 1)


def _warps(count: int) -> Tensor:
    """(N, 2, 3): a zoom, a stretch, a tilt and a shift for each image."""
    zoom, stretch = torch.empty(count).uniform_(*ZOOM), STRETCH * _within_one(count)
    across, down = (zoom + stretch).exp(), (zoom - stretch).exp()
    angle, (x, y) = TILT * _within_one(count), SHIFT * _within_one(2, count)
    cos, sin = angle.cos(), angle.sin()
    rows = [across * cos, -across * sin, x, down * sin, down * cos, y]
    return torch.stack(rows, dim=1).view(count, 2, 3)


def _within_one(*shape: int) -> Tensor:
    return 2 * torch.rand(shape) - 1
