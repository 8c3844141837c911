"""Images copied into folders by class. Originals are only ever read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.base.files import UniqueNames, require_free, safe_name
from helagui.core.base.progress import report
from helagui.core.base.scratch import building, clear_abandoned
from helagui.core.classify.predictions import Predictions
from helagui.core.data.dataset import Remark
from helagui.core.data.layouts.folders import SORTED_MARK, UNSORTED, is_clutter
from helagui.core.data.subfolders import subfolders
from helagui.core.images.loading import UnreadableImage, copy_name, save_copy

_MARK_TEXT = (
    "helagui sorted copies of images into this folder. While this file is here, it passes over "
    "them when it opens a folder above this one.\n"
)


def folder_names(classes: Iterable[str]) -> dict[str, str]:
    """A folder of its own for each class, on any disk. A name that needs no change keeps it."""
    names = UniqueNames(taken=UNSORTED)
    wanted = {name: safe_name(name) for name in classes}
    return {
        name: names.take(f"_{wanted[name]}" if is_clutter(wanted[name]) else wanted[name])
        for name in sorted(wanted, key=lambda name: (wanted[name] != name, name))
    }


def sorted_folders(predictions: Predictions) -> list[str]:
    """The folder that each image is sorted into."""
    folders = folder_names(predictions.classes)
    return replace(predictions, classes=[folders[name] for name in predictions.classes]).sorted_as


def check_folder_target(folder: Path) -> None:
    clear_abandoned(folder)
    if folder.is_file():
        raise UserError(f"{folder} is a file. Choose another name for the folder.")
    require_free(folder)


def mark_as_output(folder: Path) -> None:
    """So that its images are not later taken for queries or examples."""
    (folder / SORTED_MARK).write_text(_MARK_TEXT)


def sort_into_folders(
    predictions: Predictions, folder: Path, keep_subfolders: bool = False
) -> list[Remark]:
    """Returns the images that could no longer be read. All the others are sorted.

    With `keep_subfolders`, an image from patient/day goes into class/patient/day.
    """
    files, groups = predictions.files, defaultdict(list)
    inner = _kept_subfolders(files) if keep_subfolders else [""] * len(files)
    for file, name, subfolder in zip(files, sorted_folders(predictions), inner, strict=True):
        groups[f"{name}/{subfolder}"].append(file)
    check_folder_target(folder)
    with building(folder.absolute()) as scratch:
        mark_as_output(scratch)
        return _copy(groups, scratch)


def write_class_folders(classes: Mapping[str, Sequence[str]], folder: Path) -> list[Remark]:
    """Returns the images that could no longer be read. All the others are written."""
    folders = folder_names(classes)
    check_folder_target(folder)
    with building(folder.absolute()) as scratch:
        return _copy({folders[name]: refs for name, refs in classes.items()}, scratch)


def _kept_subfolders(files: Sequence[str]) -> list[str]:
    """Each file's, under names that are valid and distinct on any disk."""
    paths = [tuple(filter(None, subfolder.split("/"))) for subfolder in subfolders(files)]
    children = defaultdict(set)
    for path in set(paths):
        for level, name in enumerate(path):
            children[path[:level]].add(name)
    names = {parent: folder_names(own) for parent, own in children.items()}
    return [
        "/".join(names[path[:level]][name] for level, name in enumerate(path)) for path in paths
    ]


def _copy(folders: Mapping[str, Sequence[str]], root: Path) -> list[Remark]:
    total, done = sum(map(len, folders.values())), 0
    missing = []
    for folder, refs in folders.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        for ref, name in zip(refs, _file_names(refs), strict=True):
            done += 1
            report("Copying images", done, total)
            try:
                save_copy(ref, root / folder / name)
            except UnreadableImage as error:
                missing.append(Remark(ref, error.reason))
    return missing


def _file_names(refs: Sequence[str]) -> list[str]:
    """Where names clash, as cameras' do, each gets the name of its old folder before it."""
    counts = Counter(map(copy_name, refs))
    names = UniqueNames()
    prefixes = (f"{Path(ref).parent.name}_" if counts[copy_name(ref)] > 1 else "" for ref in refs)
    return [names.take(*copy_name(ref, prefix)) for ref, prefix in zip(refs, prefixes, strict=True)]
