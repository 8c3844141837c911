"""From an image to the pixels that an encoder is given."""

from typing import Literal

import numpy as np
from PIL import Image
from pydantic import Field

from helagui.core.base.records import Record
from helagui.core.images.loading import load_image

Resampling = Literal["bicubic", "bilinear"]


class Preparation(Record):
    """All that decides those pixels, for the loader, the caches, model files and ONNX graphs."""

    version: Literal[1] = 1
    """Raised when the same fields would give other pixels, as after a change to the loader."""
    size: int = Field(ge=1, le=2048)
    """The side of the square that the whole image is squeezed to."""
    resampling: Resampling = "bicubic"

    def load(self, ref: str) -> np.ndarray:
        """(size, size, 3) bytes."""
        return load_pixels(ref, self.size, self.resampling)

    def leaves_alone(self, shape: tuple[int, ...]) -> bool:
        """Whether bytes of this shape are prepared already."""
        return shape == (self.size, self.size, 3)


def load_pixels(ref: str, size: int, resampling: Resampling = "bicubic") -> np.ndarray:
    image = load_image(ref, at_least=size * 3 // 2)
    return np.asarray(image.resize((size, size), Image.Resampling[resampling.upper()]))
