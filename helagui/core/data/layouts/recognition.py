"""Recognising a data set from its folder alone."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from helagui.core.base.errors import UserError, listing
from helagui.core.data.dataset import Dataset, Item, Remark
from helagui.core.data.labelling import UnclearColumns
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
from helagui.core.data.layouts.label_tables import read_label_table
from helagui.core.data.layouts.readings import CURRENT, Reading
from helagui.core.data.layouts.table_columns import UnknownColumns
from helagui.core.data.layouts.table_files import JSON_SUFFIXES, TABLE_SUFFIXES, NoTable
from helagui.core.data.splits import SPLITS


def read_layout(path: Path, wanted: tuple[str, ...] = (), reading: Reading = CURRENT) -> Dataset:
    """A folder, zip archive or label table as a data set, with its images not yet checked.

    `wanted` names the benchmarks to look for in a folder that may hold several.
    """
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_file() and path.suffix.lower() in TABLE_SUFFIXES:
        return read_label_table(path, reading.encodings, reading.labelling)
    folder = as_folder(path.absolute())
    if not folder.is_dir():
        raise UserError(
            f"{path} is not a folder, a zip archive or a CSV, XLSX or JSON label table."
        )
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
    dataset = from_class_folders(folder.name, tree, reading.labelling.class_depth)
    dataset = replace(dataset, folder=folder, skipped=[*passed, *dataset.skipped])
    # Folders that are all called train, test and the like are classes only for want of a table.
    has_classes = len(dataset.members) >= 2 and not all(map(split_named, dataset.members))
    if has_classes and not reading.labelling.columns:
        return _by_metadata(folder, dataset, reading) or dataset
    tables, unclear = _label_tables([*folder.glob("*"), *folder.glob("*/*")], reading)
    if tables:
        table = _joined(folder, tables)
        return replace(table, skipped=[*table.skipped, *_unmentioned(passed, table)])
    if unclear and reading.labelling.columns:
        raise unclear
    if dataset.items:
        return dataset
    raise Unlabelled(folder, unclear, has_folders=len(tree) > 1)


class Unlabelled(UserError):
    """A folder of images with nothing to say what they show, but perhaps a table."""

    def __init__(
        self, folder: Path, table: UnclearColumns | None, has_folders: bool = False
    ) -> None:
        advice = (
            "Put each class in a folder of its own, or add a table with 'file' and 'label' columns."
        )
        super().__init__(f"The images in {folder} have no classes. {table or advice}")
        self.table = table
        self.has_folders = has_folders
        """Whether the images lie in several, such as train and test."""


def _label_tables(
    paths: list[Path], reading: Reading
) -> tuple[dict[Path, Dataset], UnclearColumns | None]:
    """Those of some files that are tables of labels, and any that may be one.

    A folder may hold other tables too, and a JSON export beside the same labels as CSV.
    """
    tables: dict[Path, Dataset] = {}
    unclear = None
    for path in sorted(filter(_may_be_table, paths), key=lambda path: (_is_json(path), path)):
        if _is_json(path) and not all(map(_is_json, tables)):
            break
        try:
            tables[path] = read_label_table(path, reading.encodings, reading.labelling)
        except UnknownColumns as error:
            unclear = unclear or error
        except (NoTable, FileNotFoundError):
            continue
    return tables, unclear


def _may_be_table(path: Path) -> bool:
    is_aside = path.name.lower().startswith((".", "~$", "sample_submission", "samplesubmission"))
    return path.suffix.lower() in TABLE_SUFFIXES and not is_aside and not path.is_dir()


def _is_json(path: Path) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES


def _joined(folder: Path, tables: dict[Path, Dataset]) -> Dataset:
    """One table, or one for each split, as Roboflow and Hugging Face write them."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    splits = [split_named(p.stem if p.parent == folder else p.parent.name) for p in tables]
    if None in splits or len(set(splits)) < len(splits):
        names = listing([path.relative_to(folder).as_posix() for path in tables])
        raise UserError(f"{folder} holds {names}. Open one of them.")
    pairs = list(zip(splits, tables.values(), strict=True))
    items = [item._replace(split=split) for split, table in pairs for item in table.items]
    return Dataset(folder.name, items, skipped=[r for _, table in pairs for r in table.skipped])


def _by_metadata(folder: Path, by_folders: Dataset, reading: Reading) -> Dataset | None:
    """Hugging Face's table, if it labels every image and the folders only divide them up."""
    if reading.labelling.class_depth or not reading.prefers_metadata:
        return None
    with suppress(UserError):
        paths = [*folder.glob("metadata.*"), *filter(_in_split, folder.glob("*/metadata.*"))]
        if tables := _label_tables(paths, reading)[0]:
            table = _joined(folder, tables)
            pairs = {(item.label, table.labels.get(item.ref)) for item in by_folders.items}
            is_whole = table.labels.keys() >= by_folders.labels.keys()
            if is_whole and len(pairs) > len(by_folders.members):
                return replace(table, skipped=[*table.skipped, *by_folders.skipped])
    return None


def _in_split(path: Path) -> bool:
    return split_named(path.parent.name) is not None


def _unmentioned(remarks: list[Remark], table: Dataset) -> list[Remark]:
    return [remark for remark in remarks if remark.file not in table.labels]


def _split_tables(root: Path, reading: Reading) -> Dataset | None:
    """train.csv, val.csv and test.csv, as miniImageNet comes."""
    tables = _label_tables([root / f"{word}.csv" for word in reading.split_tables], reading)[0]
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
