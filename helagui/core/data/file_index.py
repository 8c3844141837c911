"""Finding an image by a path that was written somewhere else."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from helagui.core.data.folders import class_name, find_images


class FileIndex:
    """Finds a file as a table spells it: any slash or case, even another machine's path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for file in (file for files in find_images(self.folder).values() for file in files):
            name = class_name(os.path.basename(file)).casefold()
            for key in {name, os.path.splitext(name)[0]}:
                by_name[key].append(file)
        return by_name

    def find(self, text: str) -> list[str]:
        spelled = text.replace("\\", "/")
        exact = os.path.abspath(self.folder / spelled)
        if os.path.isfile(exact):
            return [exact]
        *folders, name = spelled.casefold().split("/")
        top = len(self.folder.absolute().parts)
        shared = {}
        for file in self.by_name.get(name, []):
            own = [class_name(part).casefold() for part in Path(file).parent.parts[top:]]
            pairs = list(
                zip(reversed(own), reversed([f for f in folders if f != "."]), strict=False)
            )
            if all(a == b for a, b in pairs):
                shared[file] = (len(pairs), len(own) == len(pairs))
        return [file for file, score in shared.items() if score == max(shared.values())]
