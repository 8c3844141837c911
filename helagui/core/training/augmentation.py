"""Augmentation of a whole batch on its device, with a separate random draw for each image."""

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from helagui.core.runs.settings import Settings


def augment(images: Tensor, turns: Tensor, settings: Settings) -> Tensor:
    """Floats in [0, 1], (N, 3, S, S), each turned by its number of quarter turns."""
    images = _move(images, turns, settings.shift, settings.flip)
    return _jitter(images, settings.jitter) if settings.jitter else images


def _move(images: Tensor, turns: Tensor, shift: float, flip: bool) -> Tensor:
    """Shift by whole pixels, mirror and turn, in one resampling."""
    count, size, device = len(images), images.shape[-1], images.device
    reach = round(shift * size)
    x, y = torch.randint(-reach, reach + 1, (2, count), device=device) * 2 / size
    mirror = 1 - 2 * torch.randint(2 if flip else 1, (count,), device=device)
    angle = turns * torch.pi / 2
    cos, sin = angle.cos(), angle.sin()
    matrices = torch.stack([mirror * cos, -mirror * sin, x, sin, cos, y], dim=1).view(-1, 2, 3)
    grid = affine_grid(matrices, list(images.shape), align_corners=False)
    return grid_sample(images, grid, "nearest", "reflection", align_corners=False)


def _jitter(images: Tensor, strength: float) -> Tensor:
    draws = torch.empty(3, len(images), 1, 1, 1, device=images.device)
    brightness, contrast, saturation = draws.uniform_(1 - strength, 1 + strength)
    grey = images.mean(1, keepdim=True)
    images = grey.lerp(images, saturation)
    images = grey.mean((2, 3), keepdim=True).lerp(images, contrast)
    return (images * brightness).clamp(0, 1)


def mix(inputs: Tensor, targets: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Mixup (Zhang et al., 2018). Each image keeps the larger share, and so its episode label."""
    # Johnk's method, which unlike torch.distributions.Beta never waits for the device.
    powers = torch.rand(2, len(inputs), device=inputs.device).clamp(min=1e-6).log() / alpha
    share = powers.softmax(0).amin(0)
    partners = torch.randperm(len(inputs), device=inputs.device)
    return (
        inputs.lerp(inputs[partners], share[:, None, None, None]),
        targets.lerp(targets[partners], share[:, None]),
    )
