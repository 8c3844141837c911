"""Small previews. Those of large files are cached, so that a photo is decoded for them once."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress

from PIL import Image

from helagui.core.base.cache import Store
from helagui.core.data.identity import stamp
from helagui.core.data.images import UnreadableImage, load_image, pack_row

SIDE = 192
CACHED_FROM_BYTES = 60_000


def thumbnails(refs: Sequence[str]) -> dict[str, Image.Image | None]:
    """None for an image that cannot be read."""
    store = Store("files", "thumbnails")
    keys = {ref: stamp(ref) for ref in refs if _is_large(ref)}
    cached: dict[str, bytes] = {}
    with suppress(OSError):  # Previews still show on a full disk.
        cached = store.get(list(keys.values())) if keys else {}
    images: dict[str, Image.Image | None] = dict.fromkeys(refs)
    fresh = {}
    for ref in refs:
        if keys.get(ref) in cached:
            images[ref] = Image.open(io.BytesIO(cached[keys[ref]]))
            continue
        with suppress(UnreadableImage):
            images[ref] = image = load_image(ref, at_least=SIDE)
            image.thumbnail((SIDE, SIDE))
            if ref in keys:
                image.save(file := io.BytesIO(), "JPEG", quality=88)
                fresh[keys[ref]] = file.getvalue()
    with suppress(OSError):
        store.put(fresh)
    return images


def _is_large(ref: str) -> bool:
    return not pack_row(ref) and os.path.isfile(ref) and os.path.getsize(ref) > CACHED_FROM_BYTES
