"""The range of values in an image, and one brightness scale for many images."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from helagui.core.images.rasters import Raster

STRAY = 4
"""Lone pixels that reach this many times as far as any spot are faults of the sensor."""
DIM = 1 / 16


class Depth(NamedTuple):
    """What a scale needs to know of one image. The default is an ordinary picture."""

    channels: int = 3
    is_colour: bool = True
    has_window: bool = False
    is_whole: bool = True
    lows: Sequence[float] = ()
    highs: Sequence[float] = ()
    """For each channel, if the image has more than 8 bits."""

    @classmethod
    def of(cls, raster: Raster) -> "Depth":
        depth = cls(raster.channels, raster.is_colour, raster.windowed is not None)
        if not raster.is_deep:
            return depth
        lows, highs = zip(*map(_range, np.moveaxis(raster.brightness, 2, 0)), strict=True)
        return depth._replace(is_whole=raster.values.dtype.kind != "f", lows=lows, highs=highs)


class Scale(NamedTuple):
    black: float
    white: float
    gamma: float = 1


def shared_scale(lows: Sequence[float], highs: Sequence[float], is_whole: bool) -> Scale:
    """Holds every image's range, in round numbers that a further image seldom changes.

    Where some images would be nearly black beside the brightest, a gamma of 2 keeps their detail.
    """
    low, high = min(lows), max(highs)
    if 0 <= low <= 0.75 * high or low == high >= 0:
        black, white = 0.0, _power_of_two(high + 1) - 1 if is_whole else _power_of_two(high)
        white = white or 1
    else:  # Below zero, or far above it as a thermal camera's values are.
        step = _power_of_two(high - low) / 4
        black, white = step * (math.ceil(low / step) - 1), step * (math.floor(high / step) + 1)
    is_dim = np.quantile(highs, 0.25) - black < DIM * (white - black)
    return Scale(black, white, 2 if is_dim else 1)


def _power_of_two(least: float) -> float:
    return 2.0 ** math.ceil(math.log2(least)) if least > 0 else 1.0


def _range(plane: np.ndarray) -> tuple[float, float]:
    """Without hot and dead pixels, or the value far below zero that marks a gap in the data."""
    low, high = float(plane.min()), float(plane.max())
    if low <= -9999 and (rest := plane[plane > low]).size:
        plane, low = np.maximum(plane, rest.min()), float(rest.min())
    if min(plane.shape) < 2:
        return low, high
    corners = plane[:-1, :-1], plane[:-1, 1:], plane[1:, :-1], plane[1:, 1:]
    floor = float(np.maximum.reduce(corners).min())
    top = float(np.minimum.reduce(corners).max())
    if (span := top - floor) <= 0:
        return low, high
    reach = max(span, min(abs(top), abs(floor)) / STRAY)
    return (
        low if floor - low <= STRAY * reach else floor - span,
        high if high - top <= STRAY * reach else top + span,
    )
