"""Tiny grey copies of images, which tell two frames of one scene from two things of one kind."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from helagui.core.base.cache import Store
from helagui.core.base.progress import ahead, batches, report
from helagui.core.images.identity import digests
from helagui.core.images.loading import load_image

SIDE = 24


def sketches(refs: Sequence[str], hashes: Sequence[str]) -> np.ndarray:
    """(N, SIDE, SIDE) bytes. Each picture is decoded for this once."""
    store = Store("files", f"sketches-{SIDE}")
    found = store.get(hashes)
    missing = [(ref, key) for ref, key in zip(refs, hashes, strict=True) if key not in found]
    parts = batches(missing, 64)
    for number, drawn in enumerate(ahead(lambda part: [_draw(ref) for ref, _ in part], parts)):
        report("Looking for near-duplicates", number, len(parts))
        names, keys = zip(*parts[number], strict=True)
        fresh = dict(zip(keys, drawn, strict=True))
        found |= fresh
        unchanged = fresh.keys() & digests(names)  # Or the new picture would get the old hash.
        with suppress(OSError):
            store.put({key: fresh[key] for key in unchanged})
    return np.frombuffer(b"".join(found[key] for key in hashes), np.uint8).reshape(-1, SIDE, SIDE)


def unlikeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One less the best correlation of each pair, over shifts of a pixel: (N, S, S) -> (N,)."""
    middle = first[:, 1:-1, 1:-1].astype(np.float32)
    middle -= middle.mean((1, 2), keepdims=True)
    other = second - second.mean((1, 2), keepdims=True, dtype=np.float32)
    shifted = sliding_window_view(other, middle.shape[1:], axis=(1, 2))
    products = np.einsum("nij,nabij->nab", middle, shifted)
    sums = np.einsum("nabij->nab", shifted)
    spreads = np.einsum("nabij,nabij->nab", shifted, shifted) - sums**2 / (SIDE - 2) ** 2
    lengths = np.sqrt(np.einsum("nij,nij->n", middle, middle)[:, None, None] * spreads.clip(0))
    return (1 - (products / (lengths + 1e-6)).max((1, 2))).clip(0)


def _draw(ref: str) -> bytes:
    image = load_image(ref, at_least=2 * SIDE).convert("L")
    return image.resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()
