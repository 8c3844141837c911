"""The training and validation images, ready for the device."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.files import digest
from helagui.core.base.progress import ahead, batches, listening
from helagui.core.data.dataset import Dataset, refuse_changed
from helagui.core.data.episodes import Sampler
from helagui.core.features.encoder import Encoder
from helagui.core.images.identity import check_images, read_with_digest
from helagui.core.images.loading import open_pack, pack_row
from helagui.core.images.packs import Chunk, cached_pack
from helagui.core.images.preparation import Preparation
from helagui.core.images.survey import Survey

STEPS_A_DRAW = 64

Hashed = tuple[np.ndarray, list[str]]
"""Some rows, and the hash of the content that each was made from."""


class Inputs:
    """Rows of a memory-mapped pack by position in the data set. Test classes are not among them.

    They move to a GPU, as bytes, where they fit; otherwise each batch is read from the map.
    """

    def __init__(self, rows: np.ndarray, slots: np.ndarray, device: torch.device) -> None:
        self.rows, self.slots, self.device = rows, slots, device
        self.held = None
        if device.type == "cuda" and rows.nbytes < 0.4 * torch.cuda.mem_get_info(device)[0]:
            self.held = torch.empty(rows.shape, dtype=torch.tensor(rows[:1]).dtype, device=device)
            for start in range(0, len(rows), 4096):
                self.held[start : start + 4096] = torch.tensor(rows[start : start + 4096])

    def __getitem__(self, positions: np.ndarray) -> Tensor:
        """Images in [0, 1], (N, 3, S, S), or features, (N, D)."""
        slots = self.slots[positions]
        assert slots.min() >= 0
        if self.held is None:
            rows = send(self.rows[slots], self.device)
        else:
            rows = self.held[send(slots, self.device)]
        return rows.permute(0, 3, 1, 2) / 255 if rows.ndim == 4 else rows.float()


def send(array: np.ndarray, device: torch.device) -> Tensor:
    """From pinned memory, a copy to a GPU does not make the host wait."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def training_preparation(preparation: Preparation, dataset: Dataset) -> Preparation:
    """With one scale, on which the test classes have no say, and all channels in one picture."""
    refs = [dataset.items[position].ref for position in _usable(dataset)]
    if dataset.is_first_reading:
        has_pages = any(check.pages > 1 for check in check_images(refs, "first"))
        return preparation.but(planes="first") if has_pages else preparation
    options = dataset.image_options
    rendering = Survey.of(refs, options.planes).rendering(options, may_part=False)
    return preparation.but(planes=options.planes, rendering=rendering)


def image_inputs(dataset: Dataset, preparation: Preparation, device: torch.device) -> Inputs:
    positions = _usable(dataset)
    places = [pack_row(dataset.items[position].ref) for position in positions]
    if (first := places[0]) and preparation.leaves_alone(open_pack(first[0]).shape[1:]):
        rows = [place[1] for place in places if place and place[0] == first[0]]
        if len(rows) == len(places):
            return Inputs(open_pack(first[0]), _slots(dataset, positions, rows), device)

    def decode(refs: Sequence[str]) -> Hashed:
        decoded = [read_with_digest(ref, preparation.load) for ref in refs]
        return np.stack([pixels for pixels, _ in decoded]), [content for _, content in decoded]

    return _packed(dataset, preparation.text(), lambda parts: ahead(decode, parts), device)


def feature_inputs(dataset: Dataset, frozen: Encoder, device: torch.device) -> Inputs:
    def encode(refs: Sequence[str]) -> Hashed:
        with listening(None):  # Packing reports the whole; this is one small part of it.
            rows, hashes = frozen.rows_with_digests(refs)
        return rows.numpy(), hashes

    return _packed(dataset, frozen.cache_key, lambda parts: map(encode, parts), device)


def _packed(
    dataset: Dataset,
    recipe: str,
    make: Callable[[list[Sequence[str]]], Iterator[Hashed]],
    device: torch.device,
) -> Inputs:
    """`recipe` covers all that decides what `make` makes of an image."""
    positions = _usable(dataset)
    items = [dataset.items[position] for position in positions]

    def chunks() -> Iterator[Chunk]:
        parts = batches(items, 32)
        made = make([[item.ref for item in part] for part in parts])
        for part, (rows, hashes) in zip(parts, made, strict=True):
            refuse_changed(part, hashes)
            yield rows, [""] * len(rows)

    pack = cached_pack(digest(recipe, *(item.digest for item in items)), chunks, len(items))
    return Inputs(pack.rows, _slots(dataset, positions, list(range(len(items)))), device)


def _usable(dataset: Dataset) -> list[int]:
    names = dataset.classes("train") + dataset.classes("val")
    return [position for name in names for position in dataset.members[name]]


def _slots(dataset: Dataset, positions: list[int], rows: list[int]) -> np.ndarray:
    slots = np.full(len(dataset.items), -1)
    slots[positions] = rows
    return slots


@dataclass
class Feed:
    """The episode of each step. Each rank of a distributed run draws its own."""

    inputs: Inputs
    sampler: Sampler
    seed: int
    rank: int = 0
    _draw: int = -1

    def __call__(self, step: int) -> tuple[Tensor, Tensor]:
        """The images, support first and cycling through the ways, and their classes."""
        draw, index = divmod(step, STEPS_A_DRAW)
        if draw != self._draw:
            episodes = self.sampler.draw(STEPS_A_DRAW, (self.seed, self.rank, draw))
            self._positions = episodes.images.swapaxes(1, 2).reshape(STEPS_A_DRAW, -1)
            labels = np.searchsorted(self.sampler.class_ids, episodes.classes)
            self._labels = send(np.tile(labels, episodes.images.shape[2]), self.inputs.device)
            self._draw = draw
        return self.inputs[self._positions[index]], self._labels[index]
