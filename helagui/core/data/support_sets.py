"""Labelled images as examples to learn from, apart from test images and from the queries."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from helagui.core.base.errors import UserError, listing
from helagui.core.data.dataset import SPLITS_MERGED, Dataset, Item, Remark, divides_images
from helagui.core.data.imports import gather_images, gather_queries
from helagui.core.data.labelling import Labelling, Nesting
from helagui.core.data.layouts.folders import (
    LEFT_UNSORTED,
    NO_CLASS_FOLDER,
    UNSORTED,
    class_and_group,
    class_name,
    nesting_of,
    search_folder,
    split_named,
)
from helagui.core.data.layouts.readings import CURRENT
from helagui.core.data.layouts.recognition import Unlabelled, read_folder, read_layout
from helagui.core.data.layouts.table_files import TABLE_SUFFIXES
from helagui.core.images.identity import digests
from helagui.core.images.refs import real_places


@dataclass(frozen=True)
class SupportSet:
    classes: dict[str, list[str]]
    """The examples of each class."""
    groups: dict[str, str] = field(default_factory=dict)
    """The group of each example or test image that has one."""
    tests: dict[str, str] = field(default_factory=dict)
    """The label of each image that the files hold out for testing. None is an example."""
    skipped: Sequence[Remark] = ()
    warnings: Sequence[Remark] = ()
    nesting: Nesting | None = None
    """Folders within folders, of which the user should be asked which are the classes."""

    @property
    def examples(self) -> list[str]:
        return [ref for refs in self.classes.values() for ref in refs]


def support_set(dataset: Dataset, queries: Sequence[str] = ()) -> SupportSet:
    """A checked data set as examples. A folder in it that holds only `queries` is no class."""
    asked = _among(queries, [item.ref for item in dataset.items])
    dataset = _without_query_folders(dataset, asked)
    support = _divided(dataset, asked)
    if dataset.source:
        support = replace(support, classes=dict(sorted(support.classes.items())))
    not_examples = _among(queries, [remark.file for remark in support.skipped])
    skipped = [remark for remark in support.skipped if remark.file not in not_examples]
    return replace(support, skipped=skipped)


def as_one_class(path: Path) -> Dataset:
    """A plain folder or zip archive of images, whose own name is that of their class."""
    refs, passed = gather_queries(path)
    name = _own_name(Path(os.path.abspath(path)))
    return Dataset(name, [Item(ref, name) for ref in refs], skipped=passed)


def without_lone_examples(
    queries: Sequence[str], given: Iterable[str | Path], support: Path
) -> list[str]:
    """`queries` for `support_set`, less a class's only example if it was `given` as a file.

    To name that file is to try the example, whereas to name its folder is to call it no class.
    """
    inside = support.resolve()
    named = [path for path in map(Path, given) if path.is_file()]
    folders = {path.parent for path in named if path.parent.resolve().is_relative_to(inside)}
    lone = {refs[0] for folder in folders if len(refs := gather_images(folder)) == 1}
    return [ref for ref in queries if ref not in lone]


def gather_support(
    paths: Iterable[str | Path], spare: str, labelling: Labelling | None = None
) -> SupportSet:
    """The examples in some folders, archives and label tables. The images are not yet checked.

    A folder of folders makes a class of each, and any other folder is one class. Files that were
    given by themselves make a class called `spare`.
    """
    given = list(map(Path, paths))
    splits = {path: split_named(_own_name(path)) for path in given if _holds_images(path)}
    # Folders that come together are the first level themselves, and may be classes of specimens.
    are_level = len(given) > 1 and not any(splits.values())
    depth = labelling.class_depth if labelling else None
    layouts = {
        path: _below(path, depth) if are_level and depth else _layout(path, labelling)
        for path in given
    }
    # A class may itself be called "train". Splits come several at once, and hold classes.
    are_splits = len(set(splits.values()) - {None}) > 1 and any(
        split and layouts[path] for path, split in splits.items()
    )
    items: list[Item] = []
    skipped: list[Remark] = []
    for path, dataset in layouts.items():
        split = splits.get(path) if are_splits else None
        name = _own_name(path) if path in splits else spare
        if dataset and (split or depth or _names_its_classes(path, dataset)):
            items += [item._replace(split=item.split or split) for item in dataset.items]
            skipped += dataset.skipped
        elif split or name in UNSORTED:
            reason = NO_CLASS_FOLDER if split else LEFT_UNSORTED
            skipped += [Remark(ref, reason) for ref in gather_images(path)]
        else:
            items += [Item(ref, name) for ref in gather_images(path)]
    if divides_images(items):
        hashes = digests([item.ref for item in items])
        items = [item._replace(digest=found) for item, found in zip(items, hashes, strict=True)]
    nesting = None if depth else _nesting(layouts, are_level)
    return _divided(Dataset("the support set", items, skipped=skipped, nesting=nesting))


def _below(path: Path, class_depth: int) -> Dataset | None:
    """A folder's classes and groups, with its own name as the first level."""
    dataset = _layout(path, None)
    if not (dataset and dataset.folder):
        return dataset
    found, items = search_folder(dataset.folder), []
    for inner, files in found.tree.items():
        label, group = class_and_group((_own_name(path), *inner), class_depth)
        items += [Item(file, label, group=group) for file in files]
    return Dataset(path.name, items, skipped=found.remarks)


def _nesting(layouts: dict[Path, Dataset | None], are_level: bool) -> Nesting | None:
    if not are_level:
        return next((found.nesting for found in layouts.values() if found and found.nesting), None)
    folders: list[tuple[str, ...]] = []
    for path, found in layouts.items():
        if found and found.folder and len(found.members) > 1 and not found.has_test_images:
            folders += [(_own_name(path), *label.split("/")) for label in found.members]
        elif path.is_dir():
            folders.append((_own_name(path),))
    return nesting_of(folders)


def _divided(dataset: Dataset, asked: Collection[str] = ()) -> SupportSet:
    """Examples and test images. Splits that divide classes hold nothing out."""
    held_out = _held_out(dataset.items, asked)
    copies = {item.digest: item.ref for item in held_out if item.digest}
    held_out_refs = {item.ref for item in held_out}
    classes = defaultdict(list)
    skipped = list(dataset.skipped)
    for item in dataset.items:
        if item.ref in held_out_refs:
            continue
        if item.digest in copies:
            skipped.append(
                Remark(item.ref, f"it is a copy of the test image {copies[item.digest]}")
            )
        else:
            classes[item.label].append(item.ref)
    # One class is tested on images that are unlike it too.
    tests = {
        item.ref: item.label for item in held_out if item.label in classes or len(classes) == 1
    }
    skipped += [
        Remark(item.ref, f"it is a test image, and its class {item.label} has no examples")
        for item in held_out
        if item.ref not in tests
    ]
    groups = {item.ref: item.group for item in dataset.items if item.group}
    warnings = [remark for remark in dataset.warnings if remark.reason != SPLITS_MERGED]
    return SupportSet(dict(classes), groups, tests, skipped, warnings, dataset.nesting)


def _held_out(items: Sequence[Item], asked: Collection[str]) -> list[Item]:
    """The test images, and the validation images if there are no others or they are the queries."""
    if not divides_images(items):
        return []
    test = [item for item in items if item.split == "test"]
    validation = [item for item in items if item.split == "val"]
    has_training = len(test) + len(validation) < len(items)
    are_queries = all(item.ref in asked for item in validation) and len(asked) < len(items)
    return test + validation if has_training and (not test or are_queries) else test


def _without_query_folders(dataset: Dataset, asked: Collection[str]) -> Dataset:
    """Read again without them, as the other folders may then name their classes differently."""
    if not (dataset.folder and asked):
        return dataset
    examples = _divided(dataset).classes
    names = [name for name, refs in examples.items() if all(ref in asked for ref in refs)]
    if len(names) in (0, len(examples)):  # All of them: the examples themselves are being tried.
        return dataset
    folders = {os.path.dirname(ref) for name in names for ref in examples[name]}
    try:
        rest = read_folder(dataset.folder, folders, CURRENT.told(dataset.source)).check()
    except Unlabelled:
        rest = None
    if rest is None or len(rest.members) < 2:
        raise UserError(
            f"{listing(names)} holds the images to classify, which leaves {dataset.folder} with "
            f"fewer than two classes. To try the examples, give all of {dataset.folder.name}. "
            "To learn from one class, give its own folder as the examples."
        )
    note = Remark(
        listing(names),
        "not a class, since it was given as the images to classify; the classes are "
        f"{listing(list(rest.members))}. If it is one, classify all of {dataset.folder.name}",
    )
    return replace(rest, warnings=[note, *rest.warnings], source=dataset.source)


def _among(queries: Sequence[str], refs: Sequence[str]) -> set[str]:
    """The `refs` that are queries too, by whatever path either was reached."""
    place = real_places()
    places = set(map(place, queries))
    return {ref for ref in refs if place(ref) in places} if places else set()


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and path.is_file()


def _holds_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip" or _is_table(path)


def _own_name(path: Path) -> str:
    return class_name(path.name if path.is_dir() else path.stem)


def _layout(path: Path, labelling: Labelling | None) -> Dataset | None:
    try:
        return read_layout(path, reading=CURRENT.told(labelling)) if _holds_images(path) else None
    except Unlabelled:
        return None


def _names_its_classes(path: Path, dataset: Dataset) -> bool:
    """Otherwise it is one class, whose images may lie in a folder such as 'images'."""
    was_sorted = any(remark.reason == LEFT_UNSORTED for remark in dataset.skipped)
    return (
        len(dataset.members) > 1 or was_sorted or _is_table(path) or divides_images(dataset.items)
    )
