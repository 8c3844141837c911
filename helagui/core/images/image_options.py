"""What a user may choose about how images are read. Whatever is left empty is measured."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import field_validator

from helagui.core.base.records import Record
from helagui.core.images.colours import rgb_of
from helagui.core.images.ranges import Scale
from helagui.core.images.rasters import Planes


class ImageOptions(Record):
    scale: str = ""
    """BLACK:WHITE or BLACK:WHITE:GAMMA, for all channels or, with commas, for each one in use."""
    channels: str = ""
    """Those to use, counted from 1, each with any colour: `1,3` or `1=blue,3=#ff8000`."""
    projection: Literal["", "blend", "max", "mean", "min", "none"] = ""

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> tuple["ImageOptions", dict[str, Any]]:
        """These options out of some keywords, and the other keywords. None is not given."""
        given = {name: value for name, value in values.items() if value is not None}
        own = {name: given.pop(name) for name in cls.model_fields if name in given}
        return cls.checked(own), given

    def over(self, others: "ImageOptions") -> "ImageOptions":
        """These, and the others where these say nothing."""
        return others.but(**self.model_dump(exclude_defaults=True))

    def in_words(self) -> list[str]:
        return [f"{name} {value}" for name, value in self if value]

    @property
    def planes(self) -> Planes:
        return self.projection or "blend"

    @property
    def scales(self) -> list[Scale]:
        return _scales(self.scale)

    @property
    def colours(self) -> dict[int, str]:
        """By each chosen channel's number. Empty where the colour is left open."""
        return _colours(self.channels)

    @field_validator("scale")
    @classmethod
    def _is_scale(cls, text: str) -> str:
        _scales(text)
        return text

    @field_validator("channels")
    @classmethod
    def _are_channels(cls, text: str) -> str:
        _colours(text)
        return text


def _scales(text: str) -> list[Scale]:
    try:
        scales = [Scale(*map(float, part.split(":"))) for part in text.split(",") if text]
    except (ValueError, TypeError):
        raise ValueError("it should be BLACK:WHITE, as in 0:4095") from None
    for black, white, gamma in scales:
        if not (black < white and gamma > 0 and math.isfinite(white - black + gamma)):
            raise ValueError("white should be above black, and any gamma above 0")
    return scales


def _colours(text: str) -> dict[int, str]:
    colours: dict[int, str] = {}
    for part in text.split(",") if text else []:
        number, _, colour = (word.strip() for word in part.partition("="))
        if not number.isdecimal() or int(number) in (0, *colours):
            raise ValueError("it should list channels from 1, once each, as in 1,3 or 1=blue,3=red")
        if colour:
            rgb_of(colour)
        colours[int(number)] = colour
    return colours
