"""Conv-4 (Vinyals et al., 2016), the small backbone of the early few-shot papers."""

from torch import Tensor, nn

from helagui.core.model.attention import Attention
from helagui.core.runs.settings import Architecture

FILTERS = 64


def _block(inputs: int, attention: bool) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, FILTERS, 3, padding=1, bias=False),
        nn.BatchNorm2d(FILTERS),
        Attention(FILTERS) if attention else nn.Identity(),
        nn.MaxPool2d(2),
        nn.ReLU(),
    )


class Conv4(nn.Module):
    """Images in [0, 1], (N, 3, S, S) -> their last maps, flattened: (N, features)."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.features = FILTERS * (architecture.image_size // 16) ** 2
        self.blocks = nn.Sequential(
            *(_block(inputs, architecture.attention) for inputs in (3, FILTERS, FILTERS, FILTERS))
        )

    def maps(self, images: Tensor) -> Tensor:
        return self.blocks((images - 0.5) * 4)

    def forward(self, images: Tensor) -> Tensor:
        return self.maps(images).flatten(1)
