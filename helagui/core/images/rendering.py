"""One way to turn a set's raw values into pictures: a brightness scale and a colour a channel."""

from dataclasses import replace
from typing import Self

import numpy as np
from PIL import Image
from pydantic import Field, model_validator

from helagui.core.base.progress import batches
from helagui.core.base.records import Record
from helagui.core.images.colours import as_image, in_srgb, mixing, rgb_of, usual_colours
from helagui.core.images.rasters import Raster, Unsupported


class Channel(Record):
    black: float = 0
    white: float = 255
    gamma: float = Field(1, gt=0)
    colour: str = ""
    """Empty for a channel that is left out."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.white <= self.black:
            raise ValueError("white should be above black")
        if self.colour:
            rgb_of(self.colour)
        return self

    @property
    def scale_text(self) -> str:
        gamma = "" if self.gamma == 1 else f" with gamma {self.gamma:g}"
        return f"{self.black:.7g} to {self.white:.7g}{gamma}"


class Rendering(Record):
    channels: tuple[Channel, ...] = Field(min_length=1)
    """Every channel that the files have, in their order."""
    counts: tuple[int, ...]
    """The numbers of channels that the set's images had."""
    deep: bool = True
    """Whether the scales are for images of more than 8 bits. Other images keep their own."""
    windows: bool = True
    """Whether a DICOM file's own window comes before the scale."""
    apart: bool = False
    """Whether a network is shown the channels three at a time, rather than all in their colours."""

    @property
    def used(self) -> list[int]:
        return [place for place, channel in enumerate(self.channels) if channel.colour]

    @property
    def colours(self) -> list[str]:
        return [channel.colour for channel in self.channels]

    @property
    def scales(self) -> np.ndarray:
        """(3, C): black, white and gamma."""
        return np.array([(c.black, c.white, c.gamma) for c in self.channels], np.float32).T

    @property
    def composite(self) -> np.ndarray:
        """(C, 3): what each channel adds to one picture of them all."""
        return mixing([colour or "black" for colour in self.colours])

    @property
    def views(self) -> np.ndarray:
        """(V, C, 3): the same for each picture that a network is shown."""
        if not self.apart:
            return self.composite[None]
        groups = batches(self.used, 3)
        views = np.zeros((len(groups), len(self.channels), 3), np.float32)
        for view, group in zip(views, groups, strict=True):
            view[list(group)] = mixing(usual_colours(len(group)))
        return views

    @property
    def summary(self) -> str:
        """In a few characters."""
        used = [self.channels[place] for place in self.used]
        if len({channel.scale_text for channel in used}) > 1:
            return f"{len(used)} channels"
        return f"{used[0].black:.5g} to {used[0].white:.5g}"

    def describe(self) -> str:
        used = {place + 1: self.channels[place] for place in self.used}
        scales = {channel.scale_text for channel in used.values()}
        if len(scales) == 1 and self.colours == usual_colours(len(used)):
            named = "" if len(used) == 1 else f"{len(used)} channels, "
            return f"{named}black to white is {scales.pop()}"
        return "; ".join(f"channel {n} in {c.colour}, {c.scale_text}" for n, c in used.items())

    def values(self, raster: Raster) -> np.ndarray:
        """(H, W, C) float32 on this scale: the file's own numbers, unless it is of another kind."""
        if self.windows and raster.windowed:
            raster = raster.windowed
        is_plain = not raster.profile and raster.alpha is None
        if raster.is_deep == self.deep and is_plain:
            return self._fitted(raster.brightness.astype(np.float32))
        if raster.is_deep == self.deep:
            shares = self.shares(self.values(replace(raster, profile=None, alpha=None)))
            pixels = (255 * shares + 0.5).astype(np.uint8)
        else:
            pixels = raster.own_bytes()
        if not is_plain and pixels.shape[2] in (1, 3):
            alpha = None if raster.alpha is None else Image.fromarray(raster.alpha)
            pixels = np.asarray(in_srgb(as_image(pixels), raster.profile, alpha))
        black, white, gamma = self.scales
        return black + (white - black) * (self._fitted(pixels / np.float32(255)) ** gamma)

    def shares(self, values: np.ndarray) -> np.ndarray:
        """From black at 0 to white at 1: (H, W, C) -> (H, W, C)."""
        black, white, gamma = self.scales
        shares = ((values - black) / (white - black)).clip(0, 1)
        return shares if (gamma == 1).all() else shares ** (1 / gamma)

    def _fitted(self, values: np.ndarray) -> np.ndarray:
        """With as many channels as the set. Grey and colour stand for each other."""
        count, wanted = values.shape[2], len(self.channels)
        if count == wanted:
            return values
        if {count, wanted} == {1, 3}:
            return values.mean(2, keepdims=True).repeat(wanted, 2)
        if count not in self.counts:
            has = "one channel" if count == 1 else f"{count} channels"
            raise Unsupported(f"it has {has}, and the classifier's images have {wanted}")
        lacking = np.broadcast_to(self.scales[0, count:], (*values.shape[:2], wanted - count))
        return np.concatenate([values, lacking], axis=2)
