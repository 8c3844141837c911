"""An encoder turns images into features, each image once."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.cache import Store
from helagui.core.base.files import digest
from helagui.core.base.progress import ahead, batches, report
from helagui.core.features.cards import Card
from helagui.core.features.code_digest import code_digest
from helagui.core.features.families import family_of, preparation_of
from helagui.core.features.network import Features, Network, side_by_side
from helagui.core.features.precision import Precision, precision_of
from helagui.core.images.identity import digests, read_with_digest
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.loading import UnreadableImage
from helagui.core.images.preparation import Preparation
from helagui.core.images.survey import Survey
from helagui.core.model.aggregation import Aggregation
from helagui.core.model.baselines.base import Baseline
from helagui.core.model.devices import keep_freed_memory, lock_for, pick_device

Problems = dict[str, str]
"""Why each unreadable image could not be read."""

CACHED_A_PART = 1024
NEW_A_PART = 16


class Encoder:
    def __init__(
        self,
        name: str,
        card: Card,
        fingerprint: str,
        build: Callable[[], Network],
        extra_code: Sequence[object] = (),
    ) -> None:
        """`fingerprint` says which encoder this is, on any machine and in any release.

        `extra_code` is any class that `build` puts around the family's own network.
        """
        self.name, self.card, self.fingerprint = name, card, fingerprint
        self.family = family_of(card.blueprint)
        self.preparation = preparation_of(card)
        self.options = ImageOptions()
        """What the user chose when it was last prepared for some images."""
        self.gaussian = self.family.has_variance
        self.device = pick_device()
        keep_freed_memory()
        self._build = build
        self._code = code_digest([*self.family.code(), *extra_code])
        self.twins: dict[str, str] = {}
        """For a cache key, the store of another encoder that gives the same features."""
        self._network: Network | None = None
        self._lock = lock_for(self.device)
        self._original = self
        """As it was loaded. Encoders that are prepared from it share its network."""

    def prepared_for(self, refs: Sequence[str | Path], options: ImageOptions | None = None) -> Self:
        """This encoder, reading every image on the one brightness scale and channels of `refs`.

        Give it the examples or the data set, never the queries. `options` default to those that it
        was last given. For ordinary pictures, this is the encoder itself.
        """
        options = options or self.options
        return self.prepared(Survey.of(list(map(str, refs)), options.planes), options)

    def prepared(self, survey: Survey, options: ImageOptions) -> Self:
        """The quick part of `prepared_for`. A run keeps its own scale for images like its own."""
        own, family = self._original.preparation, self.family
        # A head that was trained, or words, can be compared only with the features of one picture.
        may_part = not (family.has_own_head or family.has_variance or family.has_text_tower)
        may_part = may_part and family.fixed_views != 1
        fresh = own.but(planes=options.planes, rendering=survey.rendering(options, may_part))
        if own.rendering and survey.suits(own.rendering):
            colours = fresh.rendering.colours if fresh.rendering else []
            keeps_colours = not options.channels or colours == own.rendering.colours
            if keeps_colours and options.projection in ("", own.planes) and not options.scale:
                return self.with_preparation(own, options)
        if family.fixed_views not in (None, fresh.view_count):  # It refuses each such image.
            return self.with_preparation(own, options)
        return self.with_preparation(fresh, options)

    def with_preparation(self, preparation: Preparation, options: ImageOptions) -> Self:
        if (preparation, options) == (self.preparation, self.options):
            return self
        other = copy.copy(self)
        other.preparation, other.options = preparation, options
        other.card = self.card.but(preparation=preparation)
        return other

    @property
    def network(self) -> Network:
        """Built on first use, which features from the cache never need."""
        original = self._original
        if original._network is None:
            report(f"Loading {self.card.title}")
        with self._lock:
            if original._network is None:
                original._network = self._build().eval().requires_grad_(False).to(self.device)
            return original._network

    @property
    def aggregation(self) -> Aggregation | Baseline | None:
        """A copy of a run's own head. None for any other encoder."""
        if self.family.has_own_head and (aggregation := self.network.aggregation()):
            with self._lock:
                return aggregation.for_scoring()
        return None

    @property
    def precision(self) -> Precision:
        return precision_of(self.family, self.device)

    @property
    def cache_key(self) -> str:
        """Covers all that decides an image's features, but for the image."""
        return digest(self.fingerprint, self.preparation.text(), self._code, repr(self.precision))

    @property
    def store_name(self) -> str:
        key = self.cache_key
        return self.twins.get(key, key)

    def encode(self, refs: Sequence[str]) -> Features:
        """The features of every image; an unreadable one is an error."""
        return Features.of(self.rows(refs), self.gaussian)

    def rows(self, refs: Sequence[str]) -> Tensor:
        """The same as the network gives them, with any variances after the means."""
        return self.rows_with_digests(refs)[0]

    def rows_with_digests(self, refs: Sequence[str]) -> tuple[Tensor, list[str]]:
        """`rows`, and the hash of the content that each was made from."""
        keys = _keys(refs)
        table, hashes = torch.empty(0, 0), []
        for start in range(0, len(refs), CACHED_A_PART):
            batch = refs[start : start + CACHED_A_PART]
            found = self._store.get([keys[ref] for ref in batch])
            for ref, reason in self._fill_in(batch, keys, found, start, len(refs)).items():
                raise UnreadableImage(ref, reason)
            rows = _stacked([found[keys[ref]] for ref in batch])
            if start == 0:
                table = torch.empty(len(refs), rows.shape[1])
            table[start : start + len(batch)] = rows
            hashes += [keys[ref] for ref in batch]
        return table, hashes

    def stream(
        self, refs: Sequence[str], problems: Problems
    ) -> Iterator[tuple[list[str], Features]]:
        """Features a part at a time, passing over unreadable images and noting them.

        Cached images come by the thousand, and others in small parts so that results show early.
        """
        for readable, features, _ in self.stream_with_digests(refs, problems):
            yield readable, features

    def stream_with_digests(
        self, refs: Sequence[str], problems: Problems
    ) -> Iterator[tuple[list[str], Features, list[str]]]:
        """`stream`, and the hash of the content that each row was made from."""
        done = 0
        for batch in batches(refs, CACHED_A_PART):
            keys = _keys(batch)
            found = self._store.get(list(keys.values()))
            new = [position for position, ref in enumerate(batch) if keys[ref] not in found]
            for start, end in pairwise([0, *new[NEW_A_PART::NEW_A_PART], len(batch)]):
                part = batch[start:end]
                failed = self._fill_in(part, keys, found, done, len(refs))
                problems |= failed
                done += len(part)
                if readable := [ref for ref in part if ref not in failed]:
                    hashes = [keys[ref] for ref in readable]
                    rows = _stacked([found[key] for key in hashes])
                    yield readable, Features.of(rows, self.gaussian), hashes

    def rows_of_pixels(self, pixels: dict[str, np.ndarray]) -> Tensor:
        """For prepared images by their content's hash. It reads and fills the cache."""
        found = self._encode_new(pixels)
        return _stacked([found[key] for key in pixels])

    def compute(self, pixels: dict[str, np.ndarray]) -> Tensor:
        """The same for images that are not in its cache."""
        return self.run(np.stack(list(pixels.values())))

    @torch.no_grad()
    def run(self, pixels: np.ndarray) -> Tensor:
        """Prepared bytes, (N, S, S, 3) -> (N, D), or views, (N, V, S, S, 3) -> (N, V * D).

        It does not use the cache.
        """
        mixed = self.precision.layers == "bfloat16"
        with self._lock, torch.autocast(self.device.type, torch.bfloat16, enabled=mixed):
            rows = self.network(self._images(pixels.reshape(-1, *pixels.shape[-3:]))).float().cpu()
        return side_by_side(rows, len(rows) // len(pixels))

    @torch.no_grad()
    def heat_map(self, ref: str, direction: Tensor) -> np.ndarray | None:
        """Where the encoder looks, or finds evidence for `direction`: (H, W) in [0, 1]."""
        network, pixels = self.network, self.preparation.load_views(ref)
        with self._lock:
            views, direction = self._images(pixels), direction.to(self.device)
            pairs = zip(views.split(1), direction.chunk(len(views)), strict=True)
            heats = [heat.cpu() for pair in pairs if (heat := network.heat(*pair)) is not None]
        if not heats:
            return None
        heat = torch.stack(heats).sum(0)
        return ((heat - heat.min()) / (heat.max() - heat.min() + 1e-12))[0].numpy()

    @property
    def _store(self) -> Store:
        return Store("features", self.store_name)

    def _images(self, pixels: np.ndarray) -> Tensor:
        return torch.tensor(pixels, device=self.device).permute(0, 3, 1, 2) / 255

    def _fill_in(
        self,
        refs: Sequence[str],
        keys: dict[str, str],
        found: dict[str, bytes],
        done: int,
        total: int,
    ) -> Problems:
        """Add to `found` the rows that it lacks. A file that has changed gets its new key."""
        missing = [ref for ref in dict.fromkeys(refs) if keys[ref] not in found]
        if not missing:
            return {}
        done += len(refs) - len(missing)
        report("Encoding images", done, total)
        problems: Problems = {}
        # A CPU is fastest on batches that fit in its cache.
        area = (6 if self.device.type == "cpu" else 64) * 224**2
        count = min(256, max(1, area // self.preparation.size**2 // self.preparation.view_count))
        with closing(ahead(self._decode, batches(missing, count))) as decoded:
            for pixels, decoded_keys, failed in decoded:
                keys |= decoded_keys
                problems |= failed
                found |= self._encode_new(pixels)
                done += len(decoded_keys) + len(failed)
                report("Encoding images", done, total)
        return problems

    def _decode(
        self, refs: Sequence[str]
    ) -> tuple[dict[str, np.ndarray], dict[str, str], Problems]:
        """Pixels by the hash of what was decoded, each image's such hash, and the failures."""
        pixels, keys, problems = {}, {}, {}
        for ref in refs:
            try:
                image, keys[ref] = read_with_digest(ref, self.preparation.load_views)
                pixels[keys[ref]] = image
            except UnreadableImage as error:
                problems[ref] = error.reason
        return pixels, keys, problems

    def _encode_new(self, pixels: dict[str, np.ndarray]) -> dict[str, bytes]:
        with self._lock:
            store = self._store
            found = store.get(list(pixels))  # A twin or another thread may have got here first.
            if keys := [key for key in pixels if key not in found]:
                rows = self.compute({key: pixels[key] for key in keys}).numpy()
                fresh = {key: row.tobytes() for key, row in zip(keys, rows, strict=True)}
                store.put(fresh)
                found |= fresh
            return found


def _keys(refs: Sequence[str]) -> dict[str, str]:
    """Each image's key in the cache, which is the hash of its content."""
    return dict(zip(refs, digests(refs), strict=True))


def _stacked(rows: list[bytes]) -> Tensor:
    return torch.frombuffer(bytearray().join(rows), dtype=torch.float32).view(len(rows), -1)
