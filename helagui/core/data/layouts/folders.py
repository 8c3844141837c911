"""Finding images in folders as people keep them, and reading classes from the folder names."""

import math
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from helagui.core.base.errors import UserError, listing
from helagui.core.base.files import valid_text
from helagui.core.base.limits import MAX_FILES
from helagui.core.base.progress import report
from helagui.core.data.dataset import Dataset, Item, Remark
from helagui.core.data.labelling import Nesting
from helagui.core.data.splits import Split
from helagui.core.images.kinds import SUFFIXES, looks_like_image, unread_reason

Tree = dict[tuple[str, ...], list[str]]
"""The images directly inside each folder, by the folder's names from the top down."""

UNKNOWN, DOUBTFUL = UNSORTED = "_unknown", "_doubtful"
"""Where sorting puts images that it gives no class. Read back, these folders are not classes."""
LEFT_UNSORTED = "it was left unsorted; move it to its class's folder"
NO_CLASS_FOLDER = "it is not in a class folder"
SORTED_MARK = ".helagui-sorted"
"""The file by which a folder of sorted copies is known."""
SORTED_COPIES = "skipped, as it holds sorted copies; to use them, open that folder itself"

_CLUTTER = {"__macosx", "thumbs.db", "@eadir", "$recycle.bin", "__pycache__", "dicomdir"}
_NO_CLASS = ("images", "unknown", "unlabeled", "unlabelled")
_SPLIT_WORDS: dict[Split, str] = {
    "train": "train(ing)?",
    "val": "val(id|idation)?|dev",
    "test": "test(ing)?|eval(uation)?|h[eo]ld[-_ ]?out",
}


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def refuse_project(folder: Path) -> None:
    if _has_copies(folder):
        name = folder.resolve().name
        raise UserError(
            f"{name} is a helagui project, not a folder of images. Export its class folders."
        )


def is_project(folder: Path) -> bool:
    """Other programs have a project.json too."""
    file = folder / "project.json"
    if not file.is_file():
        return False
    with file.open("rb") as text:
        return bool(re.match(rb'\s*{\s*"format"\s*:\s*\d+\s*(}|,\s*")', text.read(100)))


def _has_copies(folder: Path) -> bool:
    """A project's copies would pass for the user's images, and their folders for classes."""
    return is_project(folder) and any(folder.glob(f"images/{'[0-9a-f]' * 16}/"))


def class_name(text: str) -> str:
    """One spelling for names that look the same: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", " ".join(valid_text(text).replace("\0", "").split()))


def split_named(name: str) -> Split | None:
    """Also in names such as meta-train, seg_train and 'Training set'."""
    plain = unicodedata.normalize("NFKC", name).strip(" .").lower()
    for split, words in _SPLIT_WORDS.items():
        if re.fullmatch(rf"(.*[-_ ])?({words})([-_ ]?(set|data|images))?", plain):
            return split
    return None


class Found(NamedTuple):
    tree: Tree
    skipped: list[Remark]
    """The folders of sorted copies that were passed over."""
    unread: list[str]
    """Videos, RAW files and the like. They have no say in what the classes are."""

    @property
    def remarks(self) -> list[Remark]:
        return [*self.skipped, *(Remark(file, unread_reason(file)) for file in self.unread)]


def find_images(root: Path, enough: float = math.inf) -> Tree:
    return search_folder(root, enough).tree


def search_folder(root: Path, enough: float = math.inf) -> Found:
    """Every image below `root`, in sorted order. Links are followed, except back up the tree.

    Sorted copies would double their originals, so a sorted folder is entered only if it is `root`
    or holds all the images there are. With `enough`, only the first folders: at least two, with
    more images than that between them.
    """
    passed: list[str] = []
    top = str(root.absolute())
    tree, unread = _collect(root, _walk(top, (), (), passed), enough)
    if not tree and len(passed) == 1:
        names = tuple(map(class_name, Path(passed[0]).relative_to(top).parts))
        inner = search_folder(Path(passed[0]), enough)
        return inner._replace(tree={names + rest: files for rest, files in inner.tree.items()})
    return Found(tree, [Remark(folder, SORTED_COPIES) for folder in passed], unread)


def no_images(place: str, passed: list[Remark]) -> UserError:
    copies = listing([remark.file for remark in passed if remark.reason == SORTED_COPIES])
    if copies:
        return UserError(
            f"There are no images in {place}, but for the sorted copies in {copies}. "
            "Open one of those."
        )
    if passed:
        file, reason = passed[0]
        return UserError(f"No image in {place} can be read. For one, {file}: {reason}.")
    return UserError(f"There are no images in {place}.")


def _collect(
    root: Path, folders: Iterator[tuple[tuple[str, ...], list[str]]], enough: float
) -> tuple[Tree, list[str]]:
    tree: Tree = {}
    unread: list[str] = []
    seen = found = 0
    for names, files in folders:
        seen += len(files)
        if seen > MAX_FILES:
            raise UserError(f"{root} holds more than the limit of {MAX_FILES:,} files.")
        report("Looking for images", seen)
        others = {f for f in files if not f.lower().endswith(SUFFIXES) and unread_reason(f)}
        unread += sorted(others)
        if images := [file for file in files if file not in others and looks_like_image(file)]:
            tree.setdefault(names, []).extend(images)
            found += len(images)
        if found > enough and len(tree.keys() - {()}) > 1:
            break
    return tree, unread


def _was_sorted(folder: str, entries: list[os.DirEntry[str]]) -> bool:
    """Without the mark, a folder of unsorted images tells, unless this has been made a split."""
    names = {entry.name for entry in entries}
    is_split = split_named(os.path.basename(folder))
    return SORTED_MARK in names or not (names.isdisjoint(UNSORTED) or is_split)


def _walk(
    folder: str, names: tuple[str, ...], above: tuple[Path, ...], passed: list[str]
) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """Each folder's names and files. Sorted folders below the first are added to `passed`."""
    real = Path(folder).resolve()
    if any(parent.is_relative_to(real) for parent in above):
        return
    try:
        if names and _has_copies(real):
            return
        with os.scandir(folder) as scan:
            entries = list(scan)
    except PermissionError:
        if not names:
            raise
        yield names, [os.path.join(folder, "*.jpg")]  # Fails its check, and so is reported.
        return
    if names and _was_sorted(folder, entries):
        passed.append(folder)
        return
    entries = [entry for entry in entries if not is_clutter(entry.name)]
    files, folders = [], []
    for entry in sorted(entries, key=lambda entry: unicodedata.normalize("NFC", entry.name)):
        if entry.is_symlink():
            if os.path.isdir(entry):
                folders.append(entry)
            elif os.path.isfile(entry) or not os.path.exists(entry):
                files.append(entry.path)
        elif entry.is_dir():
            folders.append(entry)
        elif entry.is_file():
            files.append(entry.path)
    yield names, files
    for entry in folders:
        yield from _walk(entry.path, (*names, class_name(entry.name)), (*above, real), passed)


def from_class_folders(name: str, tree: Tree, class_depth: int | None = None) -> Dataset:
    """A class is the path of a folder that holds images, less any wrapper and split folders.

    With `class_depth`, only so many levels of that path name it, and the next names a group.
    """
    tree, strays = _unwrapped(tree)
    tree = _splits_first(tree)
    tops = {names[0] for names in tree}
    split_tops = {names[0] for names in tree if len(names) > 1 and split_named(names[0])}
    # A class may itself be called "train", so one such name among others is not a split.
    has_splits = len(split_tops) > 1 or (split_tops and all(map(split_named, tops)))
    placed: list[tuple[tuple[str, ...], Split | None, list[str]]] = []
    for names, files in tree.items():
        if not has_splits:
            placed.append((names, None, files))
        elif names[0] in split_tops and len(names) > 1 and not _is_unlabelled(names, tree):
            placed.append((names[1:], split_named(names[0]), files))
        else:
            strays += files
    # As in CLASS/images/*.jpg, a last folder that every class has adds nothing to the name.
    lasts = {names[-1] if len(names) > 1 else None for names, _, _ in placed}
    depth = -1 if len(lasts) == 1 and None not in lasts else None
    placed = [(names[:depth], split, files) for names, split, files in placed]
    items, skipped = [], [Remark(file, NO_CLASS_FOLDER) for file in strays]
    for names, split, files in placed:
        label, group = class_and_group(names, class_depth)
        if label in UNSORTED:
            skipped += [Remark(file, LEFT_UNSORTED) for file in files]
        else:
            items += [Item(file, label, split, group) for file in files]
    nesting = None if class_depth else nesting_of([names for names, _, _ in placed])
    warnings = [Remark(name, nesting.note)] if nesting else []
    return Dataset(name, items, skipped=skipped, warnings=warnings, nesting=nesting)


def class_and_group(names: tuple[str, ...], class_depth: int | None) -> tuple[str, str]:
    """A group is named with its class, since each class may have a specimen 1."""
    if class_depth is None or len(names) <= class_depth:
        return "/".join(names), ""
    return "/".join(names[:class_depth]), "/".join(names[: class_depth + 1])


def nesting_of(paths: list[tuple[str, ...]]) -> Nesting | None:
    """None unless there is a choice of classes. Omniglot's characters are known to be classes."""
    paths = [path for path in paths if path[0] not in UNSORTED]
    if all(re.fullmatch(r"character\d+", path[-1]) for path in paths):
        return None
    depths = range(1, max(map(len, paths)) + 1)
    levels = tuple(tuple(sorted({"/".join(path[:depth]) for path in paths})) for depth in depths)
    return Nesting(levels) if 1 < len(levels[0]) < len(levels[-1]) else None


def _splits_first(tree: Tree) -> Tree:
    """CLASS/train and CLASS/test are read as train/CLASS and test/CLASS."""
    splits = {split_named(names[-1]) if len(names) > 1 else None for names in tree}
    if None in splits or len(splits) < 2 or all(split_named(names[0]) for names in tree):
        return tree
    return {(names[-1], *names[:-1]): files for names, files in tree.items()}


def _is_unlabelled(names: tuple[str, ...], tree: Tree) -> bool:
    """As in test/images: a test split's only folder, which names no class of another split."""
    says_nothing = len(names) == 2 and names[1].lower() in (*_NO_CLASS, names[0].lower())
    if not says_nothing or split_named(names[0]) != "test":
        return False
    return not any(
        names[0] == other[0] or names[1:] == other[1:] for other in tree.keys() - {names}
    )


def _unwrapped(tree: Tree) -> tuple[Tree, list[str]]:
    tree = dict(tree)
    strays = tree.pop((), [])
    while len(tree) > 1 and len({names[0] for names in tree}) == 1:
        tree = {names[1:]: files for names, files in tree.items()}
        strays = strays + tree.pop((), [])
    return tree, strays
