"""An image as the numbers that its file holds, before any choice of brightness or colour."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from helagui.core.base.limits import MAX_PIXELS

Planes = Literal["blend", "max", "mean", "min", "none", "first"]
"""How a stack becomes one image. With `none`, each plane is a channel.

`first` reads the first page alone, as version 0.1.0 did.
"""

WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
MAX_VALUES = 4 * MAX_PIXELS


class Unsupported(Exception):
    """A sound file of a kind that is not read. It carries the reason."""


@dataclass(frozen=True)
class Raster:
    values: np.ndarray
    """(H, W, C), upright and finite."""
    is_colour: bool = False
    """Whether the channels are red, green and blue, which share one scale."""
    black_is: float | None = None
    """The value of black, in a file where white is 0."""
    alpha: np.ndarray | None = None
    """(H, W) bytes."""
    profile: bytes | None = None
    pages: int = 1
    """How many separate images the file holds, of which this is the first."""
    windowed: "Raster | None" = None
    """The same in 8 bits, through the window that a DICOM file asks to be shown with."""

    @property
    def channels(self) -> int:
        return self.values.shape[2]

    @property
    def is_deep(self) -> bool:
        return self.values.dtype != np.uint8

    @property
    def brightness(self) -> np.ndarray:
        """The values, with higher always brighter."""
        return self.values if self.black_is is None else self.black_is - self.values

    def own_bytes(self) -> np.ndarray:
        """(H, W, C) on a scale that is told from this image alone."""
        scaled = scale_alone(self.values)
        return scaled if self.black_is is None else 255 - scaled


def check_size(width: int, height: int, planes: int = 1) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if width * height * planes > MAX_VALUES:
        raise Unsupported(f"its planes hold more than the limit of {MAX_VALUES:,} values")


def finite(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return values
    values = np.nan_to_num(values, posinf=values.max(where=np.isfinite(values), initial=0))
    values[values == np.finfo(values.dtype).min] = 0  # The usual mark for "no data".
    return values


def project(stack: np.ndarray, planes: Planes) -> np.ndarray:
    """(Z, H, W, C) -> (H, W, C), of the same type.

    A maximum keeps a small bright spot and loses a dark one, and a mean dilutes both. In `blend`,
    halfway between them, every plane counts.
    """
    if len(stack) == 1 or planes == "first":
        return stack[0]
    if planes == "none":
        return np.concatenate(list(stack), axis=2)
    if planes == "max":
        return stack.max(0)
    if planes == "min":
        return stack.min(0)
    flat = stack.mean(0, dtype=np.float64)
    if planes == "blend":
        flat = (flat + stack.max(0)) / 2
    return (flat if stack.dtype.kind == "f" else flat.round()).astype(stack.dtype)


def scale_alone(values: np.ndarray) -> np.ndarray:
    """As bytes. Black is 0, or the lowest value if that is negative. Nothing is clipped.

    White is the top of the smallest usual range that holds every value: 8, 10, 12, 14 or 16 bits
    for whole numbers (cameras store 12 bits in 16), and 1 for floats. Past those, it is the
    highest value.
    """
    if values.dtype == np.uint8:
        return values
    black, top = min(float(values.min()), 0), float(values.max())
    whites = (1,) if values.dtype.kind == "f" else WHITES
    white = next((white for white in whites if top <= white and black == 0), top)
    step = 255 / (white - black or 1)
    strips = np.array_split(values, len(values) // 256 + 1)
    return np.concatenate([((s.astype(float) - black) * step + 0.5).astype("u1") for s in strips])


def upright(values: np.ndarray, orientation: int) -> np.ndarray:
    """(H, W, ...) as it is meant to be seen, by its EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return values
