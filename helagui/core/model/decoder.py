"""The decoder of eq. 13, from a latent back to the image."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import interpolate


class ImageDecoder(nn.Module):
    """(N, latent) -> images in [0, 1], (N, 3, size, size)."""

    def __init__(self, latent: int, width: int, size: int) -> None:
        super().__init__()
        self.size = size
        widths = [2 * width, 2 * width, width]
        layers: list[nn.Module] = [nn.Linear(latent, widths[0] * 16), nn.Unflatten(1, (-1, 4, 4))]
        for inputs, outputs in pairwise(widths):
            layers += [nn.ReLU(), nn.Conv2d(inputs, 4 * outputs, 3, padding=1), nn.PixelShuffle(2)]
        self.layers = nn.Sequential(
            *layers, nn.ReLU(), nn.Conv2d(width, 12, 3, padding=1), nn.PixelShuffle(2), nn.Sigmoid()
        )

    def forward(self, z: Tensor) -> Tensor:
        images = self.layers(z)
        return images if self.size == 32 else interpolate(images, self.size, mode="bilinear")
