"""Finding an image by a path that was written somewhere else."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from helagui.core.data.layouts.folders import class_name, find_images
from helagui.core.data.layouts.label_studio import as_uploaded, spellings

_Index = dict[tuple[str, ...], list[str]]


class FileIndex:
    """Finds a file as a table spells it: any slash or case, even another machine's path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _paths(self) -> tuple[_Index, _Index]:
        """The files by their whole path below the folder, and by each shorter end of it."""
        whole, ends = defaultdict(list), defaultdict(list)
        for folders, files in find_images(self.folder).items():
            own = tuple(folder.casefold() for folder in folders)
            for file in files:
                name = class_name(os.path.basename(file)).casefold()
                for key in {name, os.path.splitext(name)[0]}:
                    whole[*own, key].append(file)
                    for start in range(1, len(own) + 1):
                        ends[*own[start:], key].append(file)
        return whole, ends

    @cached_property
    def _uploads(self) -> dict[str, list[str]]:
        uploads = defaultdict(list)
        for file in sorted({file for files in self._paths[0].values() for file in files}):
            uploads[as_uploaded(class_name(os.path.basename(file)))].append(file)
        return uploads

    def find(self, text: str) -> list[str]:
        """The files that a cell could mean, also as a URL or as Label Studio renames uploads."""
        paths = spellings(text)
        found = next(filter(None, map(self._by_path, paths)), [])
        if found or (len(paths) == 1 and "/upload/" not in text):
            return found
        return self._uploads.get(paths[-1].rpartition("/")[2], [])

    def _by_path(self, text: str) -> list[str]:
        """The files that agree with the most of `text`, counting from its end."""
        spelled = text.replace("\\", "/")
        exact = os.path.abspath(self.folder / spelled)
        if os.path.isfile(exact):
            return [exact]
        parts = tuple(class_name(part).casefold() for part in spelled.split("/") if part != ".")
        whole, ends = self._paths
        shorter = (whole.get(parts[start:]) for start in range(1, len(parts)))
        return whole.get(parts) or ends.get(parts) or next(filter(None, shorter), [])
