"""The networks that a run can train from scratch."""

from collections.abc import Callable

from torch import Tensor, nn

from helagui.core.base.registry import Registry
from helagui.core.runs.settings import Architecture

BACKBONES: Registry[Callable[[Architecture], nn.Module]] = Registry(
    "backbone", "helagui.core.model", {"resnet12": "resnet12:ResNet12", "conv4": "conv4:Conv4"}
)
"""Each makes a module from images to (N, F), with F in its `features` attribute."""


def both_ways(backbone: nn.Module, images: Tensor) -> Tensor:
    """The mean of each image's features and its mirror's."""
    return (backbone(images) + backbone(images.flip(3))) / 2
