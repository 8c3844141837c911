"""The few-shot ResNet-12, with attention in each block."""

from itertools import pairwise

from torch import Tensor, nn

from helagui.core.model.attention import Attention
from helagui.core.runs.settings import Architecture


def _convolution(inputs: int, outputs: int, size: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


class Block(nn.Module):
    """Three 3x3 convolutions and attention, added to a shortcut, then halved in size."""

    def __init__(self, inputs: int, outputs: int, attention: bool) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            *_convolution(inputs, outputs, 3),
            nn.LeakyReLU(0.1, inplace=True),
            *_convolution(outputs, outputs, 3),
            nn.LeakyReLU(0.1, inplace=True),
            *_convolution(outputs, outputs, 3),
            Attention(outputs) if attention else nn.Identity(),
        )
        self.shortcut = nn.Sequential(*_convolution(inputs, outputs, 1))
        # Pooling first gives the same values as activating first, on a quarter as many.
        self.finish = nn.Sequential(nn.MaxPool2d(2), nn.LeakyReLU(0.1))

    def forward(self, maps: Tensor) -> Tensor:
        return self.finish(self.residual(maps) + self.shortcut(maps))


class ResNet12(nn.Module):
    """Images in [0, 1], (N, 3, H, W) -> (N, features)."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        widths = [round(architecture.width * factor) for factor in architecture.growth]
        self.features = widths[-1]
        self.blocks = nn.Sequential(
            *(Block(*pair, architecture.attention) for pair in pairwise([3, *widths]))
        )

    def maps(self, images: Tensor) -> Tensor:
        return self.blocks((images - 0.5) * 4)

    def forward(self, images: Tensor) -> Tensor:
        return self.maps(images).mean((2, 3))
