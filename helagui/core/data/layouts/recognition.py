"""Recognising a data set from its folder alone."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from helagui.core.base.errors import UserError, listing
from helagui.core.data.dataset import Dataset, Item
from helagui.core.data.layouts.archives import as_folder
from helagui.core.data.layouts.folders import (
    find_images,
    from_class_folders,
    is_clutter,
    no_images,
    refuse_project,
    search_folder,
    split_named,
)
from helagui.core.data.layouts.label_tables import TABLE_SUFFIXES, NoHeader, read_label_table
from helagui.core.data.layouts.readings import CURRENT, Reading
from helagui.core.data.splits import SPLITS


def read_layout(path: Path, wanted: tuple[str, ...] = (), reading: Reading = CURRENT) -> Dataset:
    """A folder, zip archive or label table as a data set, with its images not yet checked.

    `wanted` names the benchmarks to look for in a folder that may hold several.
    """
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_file() and path.suffix.lower() in TABLE_SUFFIXES:
        return read_label_table(path, reading.encodings)
    folder = as_folder(path.absolute())
    if not folder.is_dir():
        raise UserError(f"{path} is not a folder, a zip archive or a CSV or XLSX label table.")
    refuse_project(folder)
    return find_benchmark(folder, wanted, reading) or read_folder(folder, reading=reading)


def find_benchmark(
    root: Path, wanted: tuple[str, ...], reading: Reading = CURRENT, depth: int = 3
) -> Dataset | None:
    for layout in reading.packed_layouts:
        if layout.files(root) and (not wanted or layout.benchmark in wanted):
            return layout.open(root)
    for name, marker, read in _file_layouts(reading):
        if any(root.glob(marker)) and (not wanted or name in wanted):
            return Dataset(root.name, read(root), benchmark=name)
    if (not wanted or "mini-imagenet" in wanted) and (dataset := _split_tables(root, reading)):
        return dataset
    folders = [child for child in root.iterdir() if not is_clutter(child.name) and child.is_dir()]
    # Go down through wrappers and collections of downloads, but not through classes.
    if depth and len(folders) <= (20 if wanted else 1):
        for folder in sorted(folders):
            if dataset := find_benchmark(folder, wanted, reading, depth - 1):
                return dataset
    return None


def read_folder(folder: Path, without: Collection[str] = (), reading: Reading = CURRENT) -> Dataset:
    """Class folders, or else a label table. The images directly in `without` are passed over."""
    search = search_folder(folder)
    found, passed = search.tree, search.remarks
    tree = {
        names: files for names, files in found.items() if os.path.dirname(files[0]) not in without
    }
    if not tree:
        raise no_images(str(folder), passed)
    dataset = from_class_folders(folder.name, tree)
    dataset = replace(dataset, folder=folder, skipped=[*passed, *dataset.skipped])
    # Folders that are all called train, test and the like are classes only for want of a table.
    if len(dataset.members) >= 2 and not all(map(split_named, dataset.members)):
        return dataset
    tables = _label_tables([*folder.glob("*"), *folder.glob("*/*")], reading)
    if len(tables) > 1:
        raise UserError(f"{folder} holds {listing([t.name for t in tables])}. Open one of them.")
    if tables:
        return next(iter(tables.values()))
    if dataset.items:
        return dataset
    raise Unlabelled(
        f"The images in {folder} have no classes. Put each class in a folder of its own, or add "
        "a table with 'file' and 'label' columns."
    )


class Unlabelled(UserError):
    """A folder of images with nothing to say what they show."""


def _label_tables(paths: list[Path], reading: Reading) -> dict[Path, Dataset]:
    """Those of some files that are tables of labels; a folder may hold other tables too."""
    tables = {}
    for path in sorted(paths):
        if path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$")):
            with suppress(NoHeader, FileNotFoundError):
                tables[path] = read_label_table(path, reading.encodings)
    return tables


def _split_tables(root: Path, reading: Reading) -> Dataset | None:
    """train.csv, val.csv and test.csv, as miniImageNet comes."""
    tables = _label_tables([root / f"{word}.csv" for word in reading.split_tables], reading)
    if len(tables) < 2:
        return None
    items = [
        item._replace(split=split_named(path.stem))
        for path, table in tables.items()
        for item in table.items
    ]
    skipped = [remark for table in tables.values() for remark in table.skipped]
    benchmark = "mini-imagenet" if re.fullmatch(r"n\d{8}", items[0].label) else ""
    return Dataset(root.name, items, skipped=skipped, benchmark=benchmark)


def _cub(root: Path) -> list[Item]:
    return list(from_class_folders("", find_images(root / "images")).items)


def _flowers(root: Path) -> list[Item]:
    from scipy.io import loadmat

    labels = loadmat(root / "imagelabels.mat")["labels"].ravel()
    return [
        Item(str(root / "jpg" / f"image_{number:05}.jpg"), f"flower {label:03}")
        for number, label in enumerate(labels, 1)
    ]


def _omniglot(root: Path) -> list[Item]:
    """The makers' background alphabets train, and their evaluation alphabets test."""
    return [
        Item(file, "/".join(names), split)
        for folder, split in (("images_background", SPLITS[0]), ("images_evaluation", SPLITS[2]))
        if (root / folder).is_dir()
        for names, files in find_images(root / folder).items()
        for file in files
    ]


def _file_layouts(reading: Reading) -> tuple[tuple[str, str, Callable[[Path], list[Item]]], ...]:
    """Each benchmark, a path that marks its folder, and its reader."""
    return (
        ("cub", "images/001.Black_footed_Albatross", _cub),
        ("aircraft", "images_variant_*.txt", reading.aircraft),
        ("flowers102", "imagelabels.mat", _flowers),
        ("omniglot", "images_background", _omniglot),
    )
