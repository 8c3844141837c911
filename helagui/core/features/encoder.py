"""An encoder turns images into features, each image once."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.cache import Store
from helagui.core.base.progress import ahead, batches, report
from helagui.core.features.names import Card
from helagui.core.features.network import Features, Network
from helagui.core.images.identity import digests
from helagui.core.images.loading import UnreadableImage
from helagui.core.images.preparation import load_pixels
from helagui.core.model.aggregation import Aggregation
from helagui.core.model.devices import has_fast_bfloat16, keep_freed_memory, pick_device

Problems = dict[str, str]
"""Why each unreadable image could not be read."""


class Encoder:
    def __init__(self, name: str, card: Card, fingerprint: str, build: Callable[[], Network]):
        """`fingerprint` covers the weights and the preprocessing, and keys the feature cache."""
        self.name, self.card, self.fingerprint = name, card, fingerprint
        self.gaussian = card.blueprint.kind == "hela"
        self.device = pick_device()
        keep_freed_memory()
        self._build = build
        self._network: Network | None = None
        self._store = Store("features", fingerprint)
        self._lock = threading.RLock()

    @property
    def network(self) -> Network:
        """Built on first use, which features from the cache never need."""
        if self._network is None:
            report(f"Loading {self.card.title}")
        with self._lock:
            if self._network is None:
                self._network = self._build().eval().requires_grad_(False).to(self.device)
            return self._network

    @property
    def aggregation(self) -> Aggregation | None:
        """A HELA-VFA run's own head, copied to the CPU. None for any other encoder."""
        if self.gaussian and (aggregation := self.network.aggregation()):
            return aggregation.on_cpu()
        return None

    def encode(self, refs: Sequence[str]) -> Features:
        """The features of every image; an unreadable one is an error."""
        return Features.of(self.rows(refs), self.gaussian)

    def rows(self, refs: Sequence[str]) -> Tensor:
        rows, problems = self._rows(refs, digests(refs), 0, len(refs))
        for ref, reason in problems.items():
            raise UnreadableImage(ref, reason)
        return rows

    def stream(
        self, refs: Sequence[str], problems: Problems
    ) -> Iterator[tuple[list[str], Features]]:
        """Features a part at a time, passing over unreadable images and noting them.

        Cached images come by the thousand, and others in small parts so that results show early.
        """
        done = 0
        for batch in batches(refs, 2048):
            hashes = digests(batch)
            known = self._store.keys(hashes)
            cuts = np.flatnonzero([key not in known for key in hashes])[16::16]
            for part in np.split(np.arange(len(batch)), cuts):
                names = [batch[i] for i in part]
                rows, failed = self._rows(names, [hashes[i] for i in part], done, len(refs))
                problems |= failed
                done += len(part)
                if len(rows):
                    yield [n for n in names if n not in failed], Features.of(rows, self.gaussian)

    @torch.no_grad()
    def run(self, pixels: np.ndarray) -> Tensor:
        """Bytes at the network's size, (N, S, S, 3) -> (N, D), without the cache."""
        mixed = self.card.blueprint.fast and has_fast_bfloat16(self.device)
        with self._lock, torch.autocast(self.device.type, torch.bfloat16, enabled=mixed):
            return self.network(self._images(pixels)).float().cpu()

    @torch.no_grad()
    def heat_map(self, ref: str, direction: Tensor) -> np.ndarray | None:
        """Where the encoder looks, or finds evidence for `direction`: (H, W) in [0, 1]."""
        images = self._images(load_pixels(ref, self.network.size)[None])
        with self._lock:
            heat = self.network.heat(images, direction.to(self.device))
        if heat is None:
            return None
        return ((heat - heat.min()) / (heat.max() - heat.min() + 1e-12))[0].cpu().numpy()

    def _images(self, pixels: np.ndarray) -> Tensor:
        return torch.tensor(pixels, device=self.device).permute(0, 3, 1, 2) / 255

    def _rows(
        self, refs: Sequence[str], hashes: list[str], done: int, total: int
    ) -> tuple[Tensor, Problems]:
        keys = [key or ref for key, ref in zip(hashes, refs, strict=True)]
        found = self._store.get(keys)
        missing = {key: ref for key, ref in zip(keys, refs, strict=True) if key not in found}
        reasons: dict[str, str] = {}
        if missing:
            # An unreadable file is always missing, and need not cost building the network.
            size = self.card.blueprint.size or self.network.size

            report("Encoding images", done + len(found), total)

            def decode(batch: Sequence[str]) -> dict[str, np.ndarray]:
                pixels = {}
                for key in batch:
                    try:
                        pixels[key] = load_pixels(missing[key], size)
                    except UnreadableImage as error:
                        reasons[key] = error.reason
                return pixels

            # A CPU is fastest on batches that fit in its cache.
            count = min(256, max(1, (6 if self.device.type == "cpu" else 64) * 224**2 // size**2))
            with closing(ahead(decode, batches(list(missing), count))) as decoded:
                for pixels in decoded:
                    found |= self._encode_new(pixels) if pixels else {}
                    report("Encoding images", done + len(found), total)
        good = [found[key] for key in keys if key in found]
        rows = np.frombuffer(bytearray().join(good), np.float32).reshape(
            len(good), -1 if good else 0
        )
        problems = {
            ref: reasons[key] for key, ref in zip(keys, refs, strict=True) if key in reasons
        }
        return torch.from_numpy(rows), problems

    def _encode_new(self, pixels: dict[str, np.ndarray]) -> dict[str, bytes]:
        with self._lock:
            found = self._store.get(list(pixels))  # Another thread may have got here first.
            if keys := [key for key in pixels if key not in found]:
                rows = self.run(np.stack([pixels[key] for key in keys])).numpy()
                fresh = {key: row.tobytes() for key, row in zip(keys, rows, strict=True)}
                self._store.put(fresh)
                found |= fresh
            return found
