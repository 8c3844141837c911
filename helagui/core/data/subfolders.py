"""Which sub-folder of a pile each image is in, such as a patient's or a day's."""

import os
from collections.abc import Iterable
from pathlib import PurePath

from helagui.core.base.errors import UserError


def subfolders(refs: Iterable[str], depth: int | None = None) -> list[str]:
    """Each image's folder, as 'a/b', from the deepest one that holds them all, which is ''.

    With a `depth`, deeper folders count as the one that many levels down.
    """
    if depth is not None and depth < 1:
        raise UserError(f"depth = {depth}: it should be at least 1.")
    folders = [ref.rpartition(os.sep)[0] for ref in refs]
    parts = {folder: PurePath(os.path.abspath(folder)).parts for folder in set(folders)}
    shared = len(os.path.commonprefix(list(parts.values())))  # noqa: RUF071 (whole parts)
    names = {folder: "/".join(own[shared:][:depth]).lstrip("/") for folder, own in parts.items()}
    return [names[folder] for folder in folders]
