"""The few-shot ResNet-12, with attention in each block."""

from itertools import pairwise

from torch import Tensor, nn

from helagui.core.model.attention import Attention
from helagui.core.runs.settings import Architecture


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


class Block(nn.Module):
    """Three 3x3 convolutions and attention, added to a shortcut. It halves the size of its input.

    The usual block pools at its end. A strided one halves at its start, for a quarter of the work.
    """

    def __init__(self, inputs: int, outputs: int, attention: bool, strided: bool) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            *_convolution(inputs, outputs, 3, stride=2 if strided else 1),
            nn.LeakyReLU(0.1, inplace=True),
            *_convolution(outputs, outputs, 3),
            nn.LeakyReLU(0.1, inplace=True),
            *_convolution(outputs, outputs, 3),
            Attention(outputs) if attention else nn.Identity(),
        )
        self.shortcut = nn.Sequential(
            nn.AvgPool2d(2, ceil_mode=True) if strided else nn.Identity(),
            *_convolution(inputs, outputs, 1),
        )
        # Pooling first gives the same values as activating first, on fewer of them.
        self.finish = nn.Sequential(
            nn.Identity() if strided else nn.MaxPool2d(2), nn.LeakyReLU(0.1)
        )

    def forward(self, maps: Tensor) -> Tensor:
        return self.finish(self.residual(maps) + self.shortcut(maps))


class ResNet12(nn.Module):
    """Images in [0, 1], (N, 3, H, W) -> (N, features)."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        widths = [round(architecture.width * factor) for factor in architecture.growth]
        self.features = widths[-1]
        self.blocks = nn.Sequential(
            *(
                Block(inputs, outputs, architecture.attention, number < architecture.strided)
                for number, (inputs, outputs) in enumerate(pairwise([3, *widths]))
            )
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.blocks((images - 0.5) * 4).mean((2, 3))
