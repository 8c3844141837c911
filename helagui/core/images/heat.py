"""The colours of a heat map."""

import numpy as np
from PIL import Image


def heat_colours(heat: np.ndarray) -> np.ndarray:
    """(H, W) in [0, 1] -> RGBA bytes. Low values dim a picture, and the highest tint it yellow."""
    channels = ((15, 15, 255), (10, 10, 225), (60, 60, 40), (215, 0, 110))
    rgba = np.stack([np.interp(heat, (0.2, 0.7, 1), stops) for stops in channels], axis=-1)
    return rgba.astype(np.uint8)


def under_heat(picture: Image.Image, heat: np.ndarray) -> Image.Image:
    overlay = Image.fromarray(heat_colours(heat)).resize(picture.size, Image.Resampling.BILINEAR)
    return Image.alpha_composite(picture.convert("RGBA"), overlay).convert("RGB")
