"""Where a data set comes from, in a form that can be stored, and opening it from there."""

import os
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from helagui.core.base.errors import UserError, listing
from helagui.core.base.home import prefer, preferences
from helagui.core.base.records import Record
from helagui.core.data.catalogue import BENCHMARKS, CATALOGUE, SAMPLES, standard_splits, title
from helagui.core.data.dataset import Dataset, Split, seeded_splits, with_splits
from helagui.core.data.downloads import download_folder
from helagui.core.data.layouts.folders import find_images
from helagui.core.data.layouts.recognition import read_layout
from helagui.core.data.samples import open_sample

GLIMPSE = 1000


class DataNotFound(UserError):
    """The files have moved, or were never fetched."""


class Source(Record):
    name: str = ""
    """A name from the catalogue; empty for a user's own files."""
    root: str = ""
    split_seed: int | None = Field(None, ge=0)
    """Draws a new class split, even for a set that has its own."""
    moved: dict[str, Split] = Field(default_factory=dict)
    """Classes that the user has put in another split."""
    per_class: int | None = Field(None, ge=1)

    @classmethod
    def of(cls, data: str | Path, root: str | Path | None = None, **options: object) -> "Source":
        """From a path or a catalogue name. A folder wins over a name, unless `root` is given."""
        name = str(data).lower()
        if name in CATALOGUE and (root or not os.path.exists(data)):
            return cls.checked(
                {"name": name, "root": (root and os.path.abspath(root)) or ""} | options
            )
        if root or not os.path.exists(data):
            problem = "is not a name that takes --root" if root else "does not exist"
            raise UserError(f"{data} {problem}. The built-in names: {', '.join(CATALOGUE)}.")
        return cls.checked({"root": os.path.abspath(data)} | options)

    @property
    def title(self) -> str:
        return title(self.name) if self.name else Path(self.root).stem

    def has_images_of(self, other: "Source | None") -> bool:
        """The same files, however their classes are split."""
        return other is not None and (self.name, self.root) == (other.name, other.root)

    def open(self) -> Dataset:
        """The data set as its files list it. `Dataset.check` then reads every image."""
        if self.name and self.name not in CATALOGUE:
            raise UserError(f"There is no data set named {self.name}.")
        dataset = open_sample(self.name) if self.name in SAMPLES else self._read()
        dataset = with_splits(_with_standard_classes(dataset), self.split_seed or 0)
        splits = dict(dataset.splits)
        if self.split_seed is not None:
            splits = seeded_splits(splits, self.split_seed)
        splits |= {label: split for label, split in self.moved.items() if label in splits}
        name, given = title(dataset.name), dataset.given_splits and splits == dataset.splits
        if dataset.given_splits and not given:
            name += " (own split)"
        dataset = replace(dataset, name=name, splits=splits, given_splits=given, source=self)
        return dataset.first(self.per_class)

    def glimpse(self) -> list[str]:
        """The first images of a large folder, found long before `open` has listed them all."""
        if self.name or not os.path.isdir(self.root):
            return []
        refs = [ref for own in find_images(Path(self.root), GLIMPSE).values() for ref in own]
        return refs[:GLIMPSE] if len(refs) > GLIMPSE else []

    def remember(self) -> None:
        """So that the benchmark next opens by its name alone."""
        if self.name and self.root:
            prefer(roots=preferences().roots | {self.name: self.root})

    def _read(self) -> Dataset:
        if not self.name:
            if not os.path.exists(self.root):
                raise DataNotFound(f"{self.root} is no longer there. Choose its new place.")
            return read_layout(Path(self.root))
        entry = BENCHMARKS[self.name]
        root = Path(self.root) if self.root else known_root(self.name)
        if root is None or not root.exists():
            fetch = "or fetch it with --download" if entry.downloads else f"({entry.where})"
            where = f"at {self.root}" if self.root else "on this computer"
            raise DataNotFound(f"{entry.title} is not {where}. Give its folder as --root, {fetch}.")
        dataset = replace(read_layout(root, (self.name, entry.made_from)), name=self.name)
        if not _is_standard(dataset):
            raise UserError(
                f"{root} does not hold {entry.title}: its classes are "
                f"{listing(list(dataset.members))}."
            )
        return dataset


def known_root(name: str) -> Path | None:
    """Where a benchmark was last opened from, or downloaded to."""
    places = (preferences().roots.get(name), download_folder(name))
    return next((Path(place) for place in places if place and Path(place).exists()), None)


def open_dataset(data: str | Path, root: str | Path | None = None, **options: object) -> Dataset:
    """A checked data set from a path or a catalogue name. `options` are fields of `Source`."""
    return Source.of(data, root, **options).open().check()


def _standard_names(name: str) -> dict[str, str]:
    """Each standard class by its full name and by its ImageNet id: 'goose (n01855672)'."""
    labels = standard_splits(name)
    return {key: label for label in labels for key in (label, label.rpartition("(")[2].strip(")"))}


def _is_standard(dataset: Dataset) -> bool:
    names = _standard_names(dataset.name)
    numbered = all(item.split and item.label[-1].isdigit() for item in dataset.items)
    return not names or numbered or any(label in names for label in dataset.members)


def _with_standard_classes(dataset: Dataset) -> Dataset:
    splits = standard_splits(dataset.name)
    names = _standard_names(dataset.name)
    if any(label in names for label in dataset.members):
        named = ((item, names[item.label]) for item in dataset.items if item.label in names)
        items = [item._replace(label=label, split=splits[label]) for item, label in named]
        return replace(dataset, items=items)
    if not splits:
        return dataset
    lists = {part: [name for name in splits if splits[name] == part] for part in {*splits.values()}}
    return replace(dataset, may_be={i.label: lists[i.split] for i in dataset.items if i.split})
