"""Benchmarks that come as pickles or arrays. Each is converted once into a memory-mapped pack."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from helagui.core.base.errors import UserError
from helagui.core.base.files import digest
from helagui.core.base.progress import batches
from helagui.core.data.dataset import Dataset, Item
from helagui.core.data.layouts.pickles import as_text, read_pickle
from helagui.core.data.splits import SPLITS, Split
from helagui.core.images.packs import Chunk, cached_pack

CHUNK = 1024


@dataclass(frozen=True)
class PackedLayout:
    benchmark: str
    pattern: str
    """The name of each split's file, with {} for the split."""
    read: Callable[[Path, str], Iterator[Chunk]]
    words: tuple[tuple[str, ...], ...] = (("train",), ("val", "validation"), ("test",))
    """What the file names may call train, val and test."""
    labels: str = ""
    """The name of a further file that holds the labels, with {} for the split."""
    revision: str = ""
    """Changed when `read` changes, so that packs made before are not reused."""

    def files(self, folder: Path) -> dict[Split, Path]:
        return {
            split: path
            for split, words in zip(SPLITS, self.words, strict=True)
            for word in reversed(words)
            if (path := folder / self.pattern.format(word)).is_file()
        }

    def open(self, folder: Path) -> Dataset:
        files = self.files(folder)

        def chunks() -> Iterator[Chunk]:
            for split, path in files.items():
                try:
                    for rows, labels in self.read(path, split):
                        if rows.dtype != np.uint8 or rows.shape[3:] != (3,):
                            raise ValueError("its images are not RGB bytes")
                        yield rows, [f"{split}:{label}" for label in labels]
                except (KeyError, ValueError, TypeError, IndexError, zipfile.BadZipFile) as error:
                    raise UserError(f"{path} is damaged or incomplete ({error!r}).") from error

        read = list(files.values())
        if self.labels:
            read += sorted(folder.glob(self.labels.format("*")))
        stamps = (f"{p.absolute()} {p.stat().st_size} {p.stat().st_mtime}" for p in read)
        pack = cached_pack(digest(*stamps) + self.revision, chunks)
        splits: dict[str, Split] = {split: split for split in SPLITS}
        parts = (label.partition(":") for label in pack.labels)
        items = [
            # CIFAR-100's two files divide images, not classes.
            Item(ref, label, None if self.benchmark == "cifar100" else splits[split])
            for ref, (split, _, label) in zip(pack.refs, parts, strict=True)
        ]
        return Dataset(folder.name, items, benchmark=self.benchmark)


def _chunks(images: np.ndarray, labels: Sequence[str]) -> Iterator[Chunk]:
    for start in range(0, len(images), CHUNK):
        yield np.asarray(images[start : start + CHUNK]), labels[start : start + CHUNK]


def _numbered(split: str, labels: Sequence[int]) -> list[str]:
    return [f"{split} class {int(label):03}" for label in labels]


def _cifar100(path: Path, split: str) -> Iterator[Chunk]:
    names = read_pickle(path.with_name("meta"))["fine_label_names"]
    batch = read_pickle(path)
    images = batch["data"].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return _chunks(images, [as_text(names[label]) for label in batch["fine_labels"]])


def _data_and_labels(path: Path, split: str) -> Iterator[Chunk]:
    batch = read_pickle(path)
    if names := {label: as_text(name) for name, label in batch.get("catname2label", {}).items()}:
        return _chunks(batch["data"], [names[label] for label in batch["labels"]])
    return _chunks(batch["data"], _numbered(split, batch["labels"]))


def _class_dict(path: Path, split: str) -> Iterator[Chunk]:
    batch = read_pickle(path)
    for name, rows in batch["class_dict"].items():
        yield batch["image_data"][rows], [as_text(name)] * len(rows)


def _tiered_labels(path: Path, split: str) -> list[str]:
    word = path.name.partition("_")[0]
    labels = read_pickle(path.with_name(f"{word}_labels.pkl"))
    return _numbered(split, labels["labels"] if "labels" in labels else labels["label_specific"])


def _tiered_npz(path: Path, split: str) -> Iterator[Chunk]:
    """OpenCV wrote the images as BGR."""
    return ((rows[..., ::-1], names) for rows, names in _tiered_npz_as_stored(path, split))


def _tiered_npz_as_stored(path: Path, split: str) -> Iterator[Chunk]:
    """Streamed from the archive: the training images alone are 9 GB."""
    labels = _tiered_labels(path, split)
    with zipfile.ZipFile(path) as archive, archive.open("images.npy") as file:
        np.lib.format.read_magic(file)
        (count, *shape), fortran, dtype = np.lib.format.read_array_header_1_0(file)
        if fortran or dtype != np.uint8 or count != len(labels):
            raise ValueError("its array does not match its labels")
        for names in batches(labels, CHUNK):
            data = file.read(len(names) * int(np.prod(shape)))
            yield np.frombuffer(data, np.uint8).reshape(len(names), *shape), names


def _tiered_png(path: Path, split: str) -> Iterator[Chunk]:
    pngs, labels = read_pickle(path), _tiered_labels(path, split)
    for part, names in zip(batches(pngs, CHUNK), batches(labels, CHUNK), strict=True):
        images = [Image.open(io.BytesIO(bytes(png)), formats=["PNG"]) for png in part]
        yield np.stack([np.asarray(image.convert("RGB")) for image in images]), names


PACKED_LAYOUTS = (
    PackedLayout("cifar-fs", "CIFAR_FS_{}.pickle", _data_and_labels),
    PackedLayout("fc100", "FC100_{}.pickle", _data_and_labels),
    PackedLayout("mini-imagenet", "mini-imagenet-cache-{}.pkl", _class_dict),
    PackedLayout(
        "mini-imagenet",
        "miniImageNet_category_split_{}.pickle",
        _data_and_labels,
        (("train_phase_train",), ("val", "validation"), ("test",)),
    ),
    PackedLayout(
        "tiered-imagenet", "{}_images.npz", _tiered_npz, labels="{}_labels.pkl", revision="-rgb"
    ),
    PackedLayout("tiered-imagenet", "{}_images_png.pkl", _tiered_png, labels="{}_labels.pkl"),
    PackedLayout("cifar100", "{}", _cifar100, (("train",), (), ("test",))),
)


def _as_first_read(layout: PackedLayout) -> PackedLayout:
    """With one name for each split's file, and the channels in the order that the files have."""
    layout = replace(layout, words=tuple(words[:1] for words in layout.words))
    if layout.read is _tiered_npz:
        return replace(layout, read=_tiered_npz_as_stored, revision="-bgr")
    return layout


FIRST_PACKED_LAYOUTS = tuple(map(_as_first_read, PACKED_LAYOUTS))
