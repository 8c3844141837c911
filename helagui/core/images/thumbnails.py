"""Small previews. Those of large files are cached, so that a photo is decoded for them once."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from PIL import Image

from helagui.core.base.cache import Store
from helagui.core.base.files import digest
from helagui.core.base.progress import ahead
from helagui.core.images.identity import stamp
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.loading import UnreadableImage, decode, load_image, pack_row
from helagui.core.images.preparation import Preparation
from helagui.core.images.ranges import Depth
from helagui.core.images.rasters import Raster, Unsupported
from helagui.core.images.rendering import Rendering
from helagui.core.images.survey import Survey

SIDE = 192
CACHED_FROM_BYTES = 60_000
LEAST_PEAK = 0.4
"""How bright the brightest part of the dimmest image is shown."""
AS_LOADED = Preparation(size=SIDE)


def thumbnails(
    refs: Sequence[str], preparation: Preparation = AS_LOADED
) -> dict[str, Image.Image | None]:
    """None for an image that cannot be read."""
    shrunk, look = partial(_shrunk, preparation=preparation), preparation.but(size=SIDE).text()
    stamps = {ref: key for ref in refs if _is_large(ref) and (key := stamp(ref))}
    keys = {ref: digest(key, look) for ref, key in stamps.items()}
    images = {ref: shrunk(ref) for ref in refs if ref not in keys}
    if not keys:
        return images
    store, cached, fresh = Store("files", "previews"), {}, {}
    with suppress(OSError):  # Previews still show on a full disk.
        cached = store.get(list(keys.values()))
    images |= {ref: Image.open(io.BytesIO(cached[k])) for ref, k in keys.items() if k in cached}
    missing = [ref for ref in keys if ref not in images]
    for ref, image in zip(missing, ahead(shrunk, missing), strict=True):
        images[ref] = image
        if image and stamp(ref) == stamps[ref]:  # Or it was overwritten meanwhile.
            image.save(file := io.BytesIO(), "JPEG", quality=88)
            fresh[keys[ref]] = file.getvalue()
    with suppress(OSError):
        store.put(fresh)
    return images


def _shrunk(ref: str, preparation: Preparation) -> Image.Image | None:
    try:
        image = visible_image(ref, SIDE, preparation)
    except UnreadableImage:
        return None
    image.thumbnail((SIDE, SIDE))
    return image


def visible_image(ref: str, at_least: int, preparation: Preparation = AS_LOADED) -> Image.Image:
    """In its set's scale and colours, but never too dim to see. A dimmer image stays the dimmer."""
    found, rendering = decode(ref, at_least, preparation.planes), preparation.rendering
    if isinstance(found, Image.Image):
        if rendering is None:
            return found
        found = Raster(np.asarray(found), is_colour=True)
    step = max(1, min(found.values.shape[:2]) // (4 * at_least))
    try:
        shares = _shares(found, rendering, step) if rendering else None
    except Unsupported:  # It is not of the set's kind.
        shares = None
    if shares is None:
        own = Survey.of_depths([Depth.of(found)]).rendering(ImageOptions())
        if own is None:
            return load_image(ref, at_least, preparation.planes)
        shares = _shares(found, own, step)
    if found.is_deep and 0 < (peak := float(np.quantile(shares.max(2), 0.9995))) < 1:
        shares = shares * (LEAST_PEAK + (1 - LEAST_PEAK) * peak) / peak
    return Image.fromarray((255 * shares.clip(0, 1) + 0.5).astype(np.uint8))


def _shares(raster: Raster, rendering: Rendering, step: int) -> np.ndarray:
    return rendering.shares(rendering.values(raster)[::step, ::step]) @ rendering.composite


def _is_large(ref: str) -> bool:
    try:
        return not pack_row(ref) and os.path.getsize(ref) > CACHED_FROM_BYTES
    except OSError:
        return False
