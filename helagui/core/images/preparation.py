"""From an image to the pixels that an encoder is given."""

import numpy as np
from PIL import Image

from helagui.core.images.loading import load_image


def load_pixels(ref: str, size: int) -> np.ndarray:
    """The whole image, squeezed to a square: (size, size, 3) bytes."""
    image = load_image(ref, at_least=size * 3 // 2)
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC))
