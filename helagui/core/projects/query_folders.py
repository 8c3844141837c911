"""Which folder each query is in, for filtering very many of them at once."""

import os
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from helagui.core.images.refs import Refs


class Folder(NamedTuple):
    path: str
    title: str
    """Its path below the folder that holds all the queries."""
    size: int
    """How many queries are in it or below it."""


class QueryFolders:
    """By row of a table of refs. It only grows, so any thread may read it."""

    def __init__(self, copies: str = "") -> None:
        """The project's `copies` each have a folder of their own, and count as being in one."""
        self._copies = copies
        self._paths: list[str] = []
        self._numbers: dict[str, int] = {}
        self._by_row = np.empty(0, np.intp)

    def extend(self, refs: Iterable[str]) -> None:
        self._by_row = np.concatenate([self._by_row, np.fromiter(map(self._number, refs), np.intp)])

    def are_several(self, refs: Refs) -> bool:
        return bool(refs) and bool(np.ptp(self._by_row[refs.rows]))

    def within(self, refs: Refs, folder: str) -> Refs:
        """Those in a folder or below it, in their order."""
        inside = os.path.join(folder, "")
        is_wanted = [path == folder or path.startswith(inside) for path in self._paths]
        return refs[np.array(is_wanted, bool)[self._by_row[refs.rows]]]

    def holding(self, refs: Refs) -> str:
        """The deepest folder that holds them all, apart from copies; empty if there is none."""
        paths = self._sizes(refs).keys() - {self._copies}
        levels = zip(*(path.split(os.sep) for path in paths), strict=False)
        shared = takewhile(lambda names: len(set(names)) == 1, levels)
        return os.sep.join(names[0] for names in shared)

    def listing(self, refs: Refs) -> list[Folder]:
        """Every folder below the one that holds them all, in order."""
        top, sizes, totals = self.holding(refs), self._sizes(refs), Counter[str]()
        copied = sizes.pop(self._copies, 0)
        for path, size in sizes.items():
            while path != top and path != os.path.dirname(path):
                totals[path] += size
                path = os.path.dirname(path)
        start = len(os.path.join(top, ""))
        folders = [Folder(path, path[start:], totals[path]) for path in sorted(totals)]
        if copied and top:
            folders.insert(0, Folder(top, os.path.basename(top), len(refs) - copied))
        if copied:
            folders.append(Folder(self._copies, "Pasted or copied", copied))
        return folders

    def _sizes(self, refs: Refs) -> dict[str, int]:
        sizes = np.bincount(self._by_row[refs.rows])
        return {self._paths[number]: int(sizes[number]) for number in np.flatnonzero(sizes)}

    def _number(self, ref: str) -> int:
        is_copy = self._copies and ref.startswith(self._copies + os.sep)
        path = self._copies if is_copy else os.path.dirname(ref)
        if path not in self._numbers:
            self._numbers[path] = len(self._paths)
            self._paths.append(path)
        return self._numbers[path]
