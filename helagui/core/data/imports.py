"""What a user drops or names, as images to classify or as classes to learn."""

import os
from collections.abc import Iterable
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.data.dataset import Remark, first_page_only
from helagui.core.data.layouts.archives import as_folder
from helagui.core.data.layouts.folders import (
    refuse_project,
    search_folder,
)
from helagui.core.images.loading import count_pages, pack_row
from helagui.core.images.rasters import Planes

Classes = dict[str, list[str]]
Paths = str | Path | Iterable[str | Path]
_PAGED = (".tif", ".tiff", ".gif", ".webp", ".avif", ".heic", ".heif", ".apng")


def gather_images(paths: Paths) -> list[str]:
    return gather_queries(paths)[0]


def gather_queries(paths: Paths) -> tuple[list[str], list[Remark]]:
    """Each file, and every image in each folder or zip archive, once; and folders passed over."""
    refs, skipped = [], []
    for given in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        if not isinstance(given, str | os.PathLike):
            raise UserError(
                f"Images are given by their paths, and this is a {type(given).__name__}."
            )
        if pack_row(name := os.fspath(given)):
            refs.append(name)
        elif (path := as_folder(Path(name))).is_dir():
            refuse_project(path)
            found = search_folder(path)
            refs += [file for files in found.tree.values() for file in files]
            refs += found.unread  # Reading them gives the reason.
            skipped += found.skipped
        elif path.exists() or path.is_symlink():
            refs.append(str(path.absolute()))
        else:
            raise UserError(f"{name} does not exist.")
    return list(dict.fromkeys(refs)), skipped


def with_more_pages(refs: Iterable[str], planes: Planes = "blend") -> list[Remark]:
    """The images of which only a first page will be used. A stack's planes are not pages."""
    counted = ((ref, count_pages(ref, planes)) for ref in refs if ref.lower().endswith(_PAGED))
    return [Remark(ref, first_page_only(pages)) for ref, pages in counted if pages > 1]
