"""The cache: everything in it can be made again, so damage is repaired by deleting.

HELAGUI_HOME may put it in a folder that holds a user's files too, so each entry is noted in a
ledger, and nothing else is counted or deleted.
"""

import errno
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from helagui.core.base.files import remove
from helagui.core.base.home import cache_folder, preferences, system_cache_folder
from helagui.core.base.scratch import clear_abandoned

T = TypeVar("T")
IN_USE_SECONDS = 24 * 3600
_LEDGER = ".helagui-entries"
"""Holds an empty file KIND/NAME for each entry."""


def entry(kind: str, name: str) -> Path:
    """The path of a cached file or folder, marked as in use."""
    path = cache_folder() / kind / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if not (note := _note(path)).exists():
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()
    with suppress(FileNotFoundError):
        os.utime(path)
    return path


def _note(path: Path) -> Path:
    return path.parent.parent / _LEDGER / path.parent.name / path.name


def _entries() -> set[Path]:
    root = cache_folder()
    paths = {root / note.parent.name / note.name for note in (root / _LEDGER).glob("*/*")}
    if root == system_cache_folder():  # What an earlier release left there is helagui's too.
        for kind in {path.parent for path in paths}:
            paths.update(kind.glob("[!.]*"))
    return paths


def _sizes() -> dict[Path, int]:
    sizes = {}
    for path in _entries():
        with suppress(FileNotFoundError):
            sizes[path] = sum(file.lstat().st_size for file in (path, *path.rglob("*")))
    return sizes


def cache_bytes() -> int:
    return sum(_sizes().values())


def trim_cache(limit: int | None = None, spare_seconds: float = IN_USE_SECONDS) -> None:
    """Delete the longest-unused entries until the cache fits, sparing those used lately."""
    for kind in {path.parent for path in _entries()}:
        clear_abandoned(kind)
    sizes = _sizes()
    excess = sum(sizes.values()) - (preferences().cache_gigabytes << 30 if limit is None else limit)
    with suppress(FileNotFoundError):  # Another process is trimming too.
        for path in sorted(sizes, key=os.path.getmtime):
            if excess <= 0 or time.time() - os.path.getmtime(path) < spare_seconds:
                break
            remove(path)
            if not path.exists():
                remove(_note(path))
            excess -= sizes[path]


class Store:
    """Bytes by key, shared between threads and processes. A damaged value reads as missing."""

    def __init__(self, kind: str, name: str) -> None:
        self.kind, self.name = kind, f"{name}.sqlite"

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        return {
            key: value
            for key, value, crc in self._select("*", keys)
            if isinstance(value, bytes) and zlib.crc32(value) == crc
        }

    def keys(self, among: Sequence[str]) -> set[str]:
        return {key for (key,) in self._select("key", among)}

    def _select(self, columns: str, keys: Sequence[str]) -> list[Any]:
        query = f"SELECT {columns} FROM items WHERE key IN (SELECT value FROM json_each(?))"
        return self._use(lambda database: database.execute(query, [json.dumps(keys)]).fetchall())

    def put(self, values: Mapping[str, bytes]) -> None:
        rows = [(key, value, zlib.crc32(value)) for key, value in values.items()]
        if rows:
            self._use(lambda db: db.executemany("REPLACE INTO items VALUES (?, ?, ?)", rows))

    def _use(self, action: Callable[[sqlite3.Connection], T], rebuilt: bool = False) -> T:
        path = entry(self.kind, self.name)
        try:
            with closing(sqlite3.connect(path, timeout=60)) as database, database:
                database.execute("PRAGMA page_size = 16384")
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS items (key PRIMARY KEY, value, crc)")
                return action(database)
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
            # A write that a quota refuses comes as an I/O error.
            code = sqlite3.SQLITE_FULL if code == sqlite3.SQLITE_IOERR_WRITE else code & 0xFF
            if code in _SYSTEM_ERRORS or rebuilt:
                raise OSError(_SYSTEM_ERRORS.get(code, errno.EIO), str(error), str(path)) from error
            remove(path)
            return self._use(action, rebuilt=True)


_SYSTEM_ERRORS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_READONLY: errno.EROFS,
    sqlite3.SQLITE_CANTOPEN: errno.EACCES,
    sqlite3.SQLITE_BUSY: errno.EBUSY,
    sqlite3.SQLITE_IOERR: errno.EIO,
}
