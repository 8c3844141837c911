"""From an image's channels to the red, green and blue that a screen or a network takes."""

import colorsys
import io
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageCms, ImageColor, ImageOps

COLOUR_NAMES = ("red", "green", "blue", "magenta", "cyan", "yellow")


def usual_colours(count: int) -> list[str]:
    if count <= 2:
        return ["white"] if count == 1 else ["green", "magenta"]
    if count <= len(COLOUR_NAMES):
        return list(COLOUR_NAMES[:count])
    hues = (colorsys.hsv_to_rgb(number / count, 1, 255) for number in range(count))
    return ["#" + bytes(map(round, hue)).hex() for hue in hues]


def with_open_colours(colours: Sequence[str]) -> list[str]:
    """Each empty one becomes a usual colour that no other channel has."""
    taken = {rgb_of(colour) for colour in colours if colour}
    usual = usual_colours(max(3, len(colours)) if taken else len(colours))
    free = (colour for colour in usual if rgb_of(colour) not in taken)
    return [colour or next(free) for colour in colours]


def rgb_of(colour: str) -> tuple[int, ...]:
    """From a name or #rrggbb. As in microscopy, green is full green and grey is the grey scale."""
    colour = {"green": "lime", "grey": "white", "gray": "white"}.get(colour.lower(), colour)
    return ImageColor.getrgb(colour)[:3]


def mixing(colours: Sequence[str]) -> np.ndarray:
    """(C, 3): what each channel adds. Colours that overlap are dimmed, so that nothing clips."""
    shares = np.array([rgb_of(colour) for colour in colours], np.float32) / 255
    return shares / shares.sum(0).clip(1)


def as_image(pixels: np.ndarray) -> Image.Image:
    """(H, W, C) bytes as a grey image, or in the usual colours."""
    count = pixels.shape[2]
    if count not in (1, 3):
        pixels = (pixels @ mixing(usual_colours(count)) + 0.5).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if count == 1 else pixels)


def in_srgb(image: Image.Image, profile: bytes | None, alpha: Image.Image | None) -> Image.Image:
    """Converted by its colour profile, and laid on white."""
    if profile and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha:
        image.paste("white", mask=ImageOps.invert(alpha))
    return image


@cache
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or meant for another mode, which viewers ignore too."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # So that threads can share it.
        )
    except ImageCms.PyCMSError:
        return None
