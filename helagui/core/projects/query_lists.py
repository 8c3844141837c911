"""A project's list of queries, kept in parts so that a change rewrites only its own part."""

import hashlib
import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from helagui.core.base.errors import UserError
from helagui.core.base.files import digest
from helagui.core.base.records import Record
from helagui.core.images.refs import Refs, RefTable
from helagui.core.projects.query_folders import QueryFolders
from helagui.core.projects.state import KEY_LENGTH, Keys

PART, SMALL_PART = 5000, 500


class Part(Record):
    files: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return digest("\0".join(self.files))[:KEY_LENGTH]


class QueryLists:
    """A list is named by the keys of its parts. A part never changes, so undo needs only keys."""

    def __init__(self, project: Path) -> None:
        self.project, self.table = project, RefTable()
        self.lots = np.empty(0)
        """For each row of the table, a number in [0, 1) that is random, and fixed by its path."""
        self.folders = QueryFolders(str(project / "images"))
        self._inside = os.path.join(project, "")
        self._parts: dict[str, Refs] = {}
        self._keys: dict[bytes, str] = {}
        """Of the parts that it has written, by their rows."""
        self._latest: tuple[Keys, Refs] = ((), self.table.find([]))
        self._lock = threading.Lock()

    def resolve(self, stored: str) -> str:
        return stored if os.path.isabs(stored) else os.path.normpath(self._inside + stored)

    def stored(self, ref: str) -> str:
        """Relative for what is inside the project, so that the project can move."""
        if not ref.startswith(self._inside):
            return ref
        return ref.removeprefix(self._inside).replace(os.sep, "/")

    def refs(self, keys: Keys) -> Refs:
        latest_keys, refs = self._latest
        if keys != latest_keys:
            self._latest = (keys, refs := self.joined(keys))
        return refs

    def joined(self, keys: Keys) -> Refs:
        """Made afresh, where `refs` gives the same object for as long as the list stays."""
        rows = np.concatenate([np.empty(0, np.intp), *(self._part(key).rows for key in keys)])
        return Refs(self.table, rows)

    def adding(self, keys: Keys, refs: Iterable[str]) -> Keys:
        """Any thread may call this first, which leaves little to do when it is called again."""
        new = self.enter(refs).without(self.refs(keys))
        if new and keys and len(last := self._part(keys[-1])) < SMALL_PART:
            return keys[:-1] + self._written(Refs(self.table, np.r_[last.rows, new.rows]))
        return keys + self._written(new)

    def removing(self, keys: Keys, refs: Iterable[str]) -> Keys:
        gone, left = self.table.find(refs), list[str]()
        for key in keys:
            kept = self._part(key).without(gone)
            left += [key] if len(kept) == len(self._part(key)) else self._written(kept)
        return tuple(left)

    def moving(self, keys: Keys, places: Mapping[str, str]) -> Keys:
        return self.adding((), (places.get(ref, ref) for ref in self.refs(keys)))

    def tidy(self, keys: Keys) -> None:
        """Delete the other parts. A file is one only if it reads as one, and has its own name."""
        self._keys.clear()
        for path in self.project.glob(f"queries/{'?' * KEY_LENGTH}.json"):
            with suppress(UserError, OSError):
                if path.stem not in keys and Part.read(path).key == path.stem:
                    path.unlink()

    def _part(self, key: str) -> Refs:
        if key not in self._parts:
            files = Part.read(self._file(key)).files
            self._parts[key] = self.enter([self.resolve(file) for file in files])
        return self._parts[key]

    def _written(self, refs: Refs) -> Keys:
        parts = [refs[start : start + PART] for start in range(0, len(refs), PART)]
        for some in parts:
            if some.rows.tobytes() not in self._keys:
                part = Part(files=tuple(map(self.stored, some)))
                part.save(self._file(key := part.key))
                self._parts[key], self._keys[some.rows.tobytes()] = some, key
        return tuple(self._keys[some.rows.tobytes()] for some in parts)

    def enter(self, refs: Iterable[str]) -> Refs:
        """Each once, with a row in the table."""
        if isinstance(refs, Refs) and refs.table is self.table:
            return refs
        with self._lock:
            entered = self.table.add(list(dict.fromkeys(refs)))
            new = self.table.refs[len(self.lots) :]
            self.lots = np.concatenate([self.lots, [self.lot(ref) for ref in new]])
            self.folders.extend(new)
            return entered

    def lot(self, ref: str) -> float:
        hashed = hashlib.blake2b(os.fsencode(self.stored(ref)), digest_size=6)
        return int.from_bytes(hashed.digest()) / (1 << 48)

    def _file(self, key: str) -> Path:
        return self.project / "queries" / f"{key}.json"
