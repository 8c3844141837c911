"""From an image to the pixels that an encoder is given."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from helagui.core.base.records import Record
from helagui.core.images.loading import load_image, load_raster, reading
from helagui.core.images.rasters import Planes
from helagui.core.images.rendering import Rendering

Resampling = Literal["bicubic", "bilinear"]


class Preparation(Record):
    """All that decides those pixels, for the loader, the caches, model files and ONNX graphs."""

    version: Literal[1] = 1
    """Raised when the same fields would give other pixels, as after a change to the loader."""
    size: int = Field(ge=1, le=2048)
    """The side of the square that the whole image is squeezed to."""
    resampling: Resampling = "bicubic"
    planes: Planes = "blend"
    rendering: Rendering | None = None
    """A set's brightness scale and channels. With none, each image is as `load_image` gives it."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """The record of ordinary pictures is in the names of caches, which must not change."""
        values: dict[str, Any] = dump(self)
        for name in ("planes", "rendering"):
            if getattr(self, name) == Preparation.model_fields[name].default:
                values.pop(name, None)
        return values

    @property
    def for_any_images(self) -> "Preparation":
        """Without what was settled for one set."""
        return self.but(planes="blend", rendering=None)

    @property
    def view_count(self) -> int:
        return len(self.rendering.views) if self.rendering else 1

    def load(self, ref: str) -> np.ndarray:
        """(size, size, 3) bytes, with every channel in its colour."""
        if self.rendering:
            return self._rendered(ref, self.rendering.composite[None])[0]
        return self._squeezed(load_image(ref, self._least, self.planes))

    def load_views(self, ref: str) -> np.ndarray:
        """(V, size, size, 3) bytes. V is 1 unless the channels are shown three at a time."""
        return self._rendered(ref, self.rendering.views) if self.rendering else self.load(ref)[None]

    def input_of(self, path: str | Path, at_least: int | None = None) -> np.ndarray:
        """A file as an ONNX export takes it: (H, W, 3) bytes, or (H, W, C) raw float32 values."""
        ref = str(path)
        if self.rendering is None:
            return np.asarray(load_image(ref, at_least, self.planes))
        with reading(ref):
            return self.rendering.values(load_raster(ref, at_least, self.planes))

    def leaves_alone(self, shape: tuple[int, ...]) -> bool:
        """Whether bytes of this shape are prepared already."""
        return self.rendering is None and shape == (self.size, self.size, 3)

    @property
    def _least(self) -> int:
        return self.size * 3 // 2

    def _rendered(self, ref: str, views: np.ndarray) -> np.ndarray:
        assert self.rendering is not None
        shares = self.rendering.shares(self.input_of(ref, self._least))
        pictures = ((shares @ view * 255 + 0.5).astype(np.uint8) for view in views)
        return np.stack([self._squeezed(Image.fromarray(picture)) for picture in pictures])

    def _squeezed(self, image: Image.Image) -> np.ndarray:
        resampling = Image.Resampling[self.resampling.upper()]
        return np.asarray(image.resize((self.size, self.size), resampling))


def load_pixels(ref: str, size: int, resampling: Resampling = "bicubic") -> np.ndarray:
    return Preparation(size=size, resampling=resampling).load(ref)
