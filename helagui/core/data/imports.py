"""What a user drops or names, as images to classify or as classes to learn."""

from collections.abc import Iterable
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.data.archives import as_folder
from helagui.core.data.folders import class_name, find_images
from helagui.core.data.images import pack_row
from helagui.core.data.label_tables import TABLE_SUFFIXES
from helagui.core.data.layouts import Unlabelled, read_layout


def gather_images(paths: Iterable[str | Path]) -> list[str]:
    """Each file, and every image in each folder or zip archive, once."""
    refs = []
    for name in map(str, paths):
        if pack_row(name):
            refs.append(name)
        elif (path := as_folder(Path(name))).is_dir():
            refs += [file for files in find_images(path).values() for file in files]
        elif path.exists() or path.is_symlink():
            refs.append(str(path.absolute()))
        else:
            raise UserError(f"{name} does not exist.")
    return list(dict.fromkeys(refs))


def gather_classes(paths: Iterable[str | Path]) -> tuple[dict[str, list[str]], list[str]]:
    """The classes in some folders, archives and label tables, and the images that have none.

    A folder of folders makes a class of each; a folder of images is one class.
    """
    classes: dict[str, list[str]] = {}
    loose: list[str] = []
    for path in map(Path, paths):
        if not (path.is_dir() or path.suffix.lower() in (".zip", *TABLE_SUFFIXES)):
            loose += gather_images([path])
            continue
        try:
            dataset = read_layout(path)
        except Unlabelled:
            found = {class_name(path.name if path.is_dir() else path.stem): gather_images([path])}
        else:
            found = dataset.refs
            loose += [remark.file for remark in dataset.skipped if Path(remark.file).is_file()]
        for name, refs in found.items():
            classes.setdefault(name, []).extend(refs)
    return classes, loose
