"""Long lists of refs that are quick to filter, search and compare."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, overload

import numpy as np


class RefTable:
    """Gives each ref a row for good, so that arrays can hold what is known of it.

    It only grows, so any thread may read it.
    """

    def __init__(self) -> None:
        self.refs: list[str] = []
        self.rows: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.refs)

    def add(self, refs: Sequence[str]) -> "Refs":
        for ref in refs:
            if ref not in self.rows:
                self.refs.append(ref)
                self.rows[ref] = len(self.refs) - 1
        return self.find(refs)

    def find(self, refs: Iterable[str]) -> "Refs":
        """Those of some refs that have a row."""
        if isinstance(refs, Refs) and refs.table is self:
            return refs
        return Refs(self, np.array([self.rows[ref] for ref in refs if ref in self.rows], np.intp))


class Refs(Sequence[str]):
    """Some rows of a table, in order."""

    def __init__(self, table: RefTable, rows: np.ndarray) -> None:
        self.table, self.rows = table, rows

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "Refs": ...
    def __getitem__(self, index: int | slice | np.ndarray) -> "str | Refs":
        if isinstance(index, slice | np.ndarray):
            return Refs(self.table, self.rows[index])
        return self.table.refs[self.rows[index]]

    def __iter__(self) -> Iterator[str]:
        return map(self.table.refs.__getitem__, self.rows.tolist())

    def __contains__(self, ref: Any) -> bool:
        return self._position(ref) >= 0

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Refs) and other.table is self.table:
            return np.array_equal(self.rows, other.rows)
        return isinstance(other, Sequence) and len(other) == len(self) and list(other) == list(self)

    def __repr__(self) -> str:
        return f"Refs({list(self[:10])} of {len(self)})"

    def index(self, ref: Any, start: int = 0, stop: int | None = None) -> int:
        if (position := self._position(ref)) not in range(len(self))[start:stop]:
            raise ValueError(f"{ref} is not among these")
        return position

    def among(self, refs: Iterable[str]) -> np.ndarray:
        """Whether each of these is one of `refs`."""
        wanted = self.table.find(refs).rows
        marked = np.zeros(len(self.table), bool)
        marked[wanted] = True
        return marked[self.rows]

    def without(self, refs: Iterable[str]) -> "Refs":
        return self[~self.among(refs)]

    def _position(self, ref: str) -> int:
        row = self.table.rows.get(ref, len(self._positions))
        return int(self._positions[row]) if row < len(self._positions) else -1

    @cached_property
    def _positions(self) -> np.ndarray:
        positions = np.full(len(self.table), -1)
        positions[self.rows] = np.arange(len(self.rows))
        return positions


def real_places() -> Callable[[str], tuple[str, str]]:
    """A function that gives one answer for a file, by whatever path its folder was reached."""
    real_folder = cache(os.path.realpath)

    def place(ref: str) -> tuple[str, str]:
        folder, name = os.path.split(ref)
        return real_folder(folder), name

    return place
