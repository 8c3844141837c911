"""Small previews. Those of large files are cached, so that a photo is decoded for them once."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress

from PIL import Image

from helagui.core.base.cache import Store
from helagui.core.base.progress import ahead
from helagui.core.images.identity import stamp
from helagui.core.images.loading import UnreadableImage, load_image, pack_row

SIDE = 192
CACHED_FROM_BYTES = 60_000


def thumbnails(refs: Sequence[str]) -> dict[str, Image.Image | None]:
    """None for an image that cannot be read."""
    keys = {ref: key for ref in refs if _is_large(ref) and (key := stamp(ref))}
    images = {ref: _shrunk(ref) for ref in refs if ref not in keys}
    if not keys:
        return images
    store, cached, fresh = Store("files", "previews"), {}, {}
    with suppress(OSError):  # Previews still show on a full disk.
        cached = store.get(list(keys.values()))
    images |= {ref: Image.open(io.BytesIO(cached[k])) for ref, k in keys.items() if k in cached}
    missing = [ref for ref in keys if ref not in images]
    for ref, image in zip(missing, ahead(_shrunk, missing), strict=True):
        images[ref] = image
        if image and stamp(ref) == keys[ref]:  # Or it was overwritten meanwhile.
            image.save(file := io.BytesIO(), "JPEG", quality=88)
            fresh[keys[ref]] = file.getvalue()
    with suppress(OSError):
        store.put(fresh)
    return images


def _shrunk(ref: str) -> Image.Image | None:
    try:
        image = load_image(ref, at_least=SIDE)
    except UnreadableImage:
        return None
    image.thumbnail((SIDE, SIDE))
    return image


def _is_large(ref: str) -> bool:
    try:
        return not pack_row(ref) and os.path.getsize(ref) > CACHED_FROM_BYTES
    except OSError:
        return False
