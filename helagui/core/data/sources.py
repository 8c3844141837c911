"""Where a data set comes from, in a form that can be stored, and opening it from there."""

import os
from dataclasses import replace
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.base.files import valid_text
from helagui.core.base.home import prefer, preferences
from helagui.core.data.benchmarks import (
    NotStandard,
    as_benchmark,
    as_first_read,
    as_own_data,
    named_after,
)
from helagui.core.data.catalogue import BENCHMARKS, CATALOGUE, SAMPLES, standard_splits, title
from helagui.core.data.dataset import Dataset, with_splits
from helagui.core.data.downloads import download_folder
from helagui.core.data.layouts.folders import find_images
from helagui.core.data.layouts.readings import READINGS
from helagui.core.data.layouts.recognition import read_layout
from helagui.core.data.origins import FIRST_READING, Origin
from helagui.core.data.samples import open_sample
from helagui.core.data.splits import own_split_name, seeded_splits
from helagui.core.images.image_options import ImageOptions

GLIMPSE = 1000


class DataNotFound(UserError):
    """The files have moved, or were never fetched."""


class Source(Origin):
    @classmethod
    def of(cls, data: str | Path, root: str | Path | None = None, **options: object) -> "Source":
        """From a path or a catalogue name. A folder wins over a name, unless `root` is given."""
        images, options = ImageOptions.among(options)
        options.setdefault("images", images)
        name = str(data).lower()
        if name in CATALOGUE and (root or not os.path.exists(data)):
            place = os.path.abspath(root) if root else ""
            return cls.checked({"name": name, "root": place} | options)
        if root or not os.path.exists(data):
            problem = "is not a name that takes --root" if root else "does not exist"
            raise UserError(f"{data} {problem}. The built-in names: {', '.join(CATALOGUE)}.")
        return cls.checked({"root": os.path.abspath(data)} | options)

    def open(self) -> Dataset:
        """The data set as its files list it. `Dataset.check` then reads every image."""
        if self.name and self.name not in CATALOGUE:
            raise UserError(f"There is no data set named {self.name}.")
        dataset = with_splits(self._read(), self.split_seed or 0)
        splits = dict(dataset.splits)
        if self.split_seed is not None:
            splits = seeded_splits(splits, self.split_seed)
        splits |= {label: split for label, split in self.moved.items() if label in splits}
        name, given = valid_text(dataset.name), dataset.given_splits and splits == dataset.splits
        if dataset.given_splits and not given:
            name = own_split_name(name)
        dataset = replace(dataset, name=name, splits=splits, given_splits=given, source=self)
        return dataset.first(self.per_class)

    def glimpse(self) -> list[str]:
        """The first images of a large folder, found long before `open` has listed them all."""
        if self.name or not os.path.isdir(self.root):
            return []
        refs = [ref for files in find_images(Path(self.root), GLIMPSE).values() for ref in files]
        return refs[:GLIMPSE] if len(refs) > GLIMPSE else []

    def remember(self) -> None:
        """So that the benchmark next opens by its name alone."""
        if self.name and self.root:
            prefer(roots=preferences().roots | {self.name: self.root})

    def _read(self) -> Dataset:
        if self.name in SAMPLES:
            return replace(open_sample(self.name), name=title(self.name))
        reading = READINGS[self.reading].told(self)
        if self.name:
            root = self._benchmark_root()
            dataset = read_layout(root, (self.name, BENCHMARKS[self.name].made_from), reading)
        elif (root := Path(self.root)).exists():
            dataset = read_layout(root, reading=reading)
        else:
            raise DataNotFound(f"{self.root} is no longer there. Choose its new place.")
        if self.reading == FIRST_READING:
            return as_first_read(dataset, self.name or dataset.benchmark or dataset.name)
        name = self.name or dataset.benchmark or named_after(dataset)
        try:
            return as_benchmark(dataset, name) if name else dataset
        except NotStandard as reason:
            # CUB and Omniglot are data sets whatever their split. These others are the split.
            if standard_splits(self.name):
                raise UserError(
                    f"{root} does not hold {self.title}: {reason}. To use it as data of your own, "
                    "open it by its path."
                ) from None
            return as_own_data(dataset, name, reason)

    def _benchmark_root(self) -> Path:
        entry = BENCHMARKS[self.name]
        root = Path(self.root) if self.root else known_root(self.name)
        if root is None or not root.exists():
            fetch = "or fetch it with --download" if entry.downloads else f"({entry.where})"
            where = f"at {self.root}" if self.root else "on this computer"
            raise DataNotFound(f"{entry.title} is not {where}. Give its folder as --root, {fetch}.")
        return root


def known_root(name: str) -> Path | None:
    """Where a benchmark was last opened from, or downloaded to."""
    places = (preferences().roots.get(name), download_folder(name))
    return next((Path(place) for place in places if place and Path(place).exists()), None)


def open_dataset(data: str | Path, root: str | Path | None = None, **options: object) -> Dataset:
    """A checked data set from a path or a catalogue name.

    `options` are fields of `Source` or of `ImageOptions`, such as class_depth=1 or scale="0:4095".
    """
    return Source.of(data, root, **options).open().check()
