"""Packs: many images of one size in a memory-mapped array, so that none has to fit in RAM."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock

from helagui.core.base import cache
from helagui.core.base.errors import UserError
from helagui.core.base.files import digest, remove
from helagui.core.base.progress import report
from helagui.core.base.scratch import building
from helagui.core.images.loading import open_pack

Chunk = tuple[np.ndarray, Sequence[str]]
"""Some rows, (N, ...), and a label for each."""


@dataclass(frozen=True)
class Pack:
    path: str
    labels: list[str]

    @property
    def rows(self) -> np.ndarray:
        return open_pack(self.path)

    @property
    def refs(self) -> list[str]:
        return [f"{self.path}#{row}" for row in range(len(self.labels))]


def cached_pack(key: str, chunks: Callable[[], Iterable[Chunk]], total: int = 0) -> Pack:
    """The pack under `key`, written from `chunks()` if it is missing or damaged."""
    folder = cache.entry("packs", key)
    with FileLock(cache.entry("locks", key)):
        try:
            return _read(folder)
        except (OSError, ValueError, EOFError):
            remove(folder)
        with building(folder) as scratch:
            _write(scratch, chunks(), total)
        open_pack.cache_clear()
        row_digests.cache_clear()
        return _read(folder)


@lru_cache(maxsize=16)
def row_digests(path: str) -> list[str]:
    return json.loads(Path(path).with_name("index.json").read_bytes())[1]


def _read(folder: Path) -> Pack:
    labels, hashes = json.loads((folder / "index.json").read_bytes())
    rows = np.load(folder / "rows.npy", mmap_mode="r")
    # Every row of a small pack, and an even sample of a large one.
    for row in range(0, len(hashes), rows.nbytes // (256 << 20) + 1):
        if digest(rows[row].tobytes()) != hashes[row]:
            raise ValueError("damaged pack")
    return Pack(str(folder / "rows.npy"), labels)


def _write(folder: Path, chunks: Iterable[Chunk], total: int) -> None:
    labels: list[str] = []
    hashes: list[str] = []
    first = None
    with (folder / "rows.npy").open("wb") as file:
        for rows, names in chunks:
            if first is None:
                first = rows[0]
                _write_header(file, first, 0)
            if rows.shape[1:] != first.shape or len(rows) != len(names):
                raise UserError("The images of this data set differ in size or lack labels.")
            data = np.ascontiguousarray(rows)
            file.write(data.data)
            labels += names
            hashes += [digest(row.tobytes()) for row in data]
            report("Packing images", len(labels), total)
        if first is None:
            raise UserError("This data set holds no images.")
        file.seek(0)
        _write_header(file, first, len(labels))  # NumPy pads a header so that it can be rewritten.
    (folder / "index.json").write_text(json.dumps([labels, hashes]))


def _write_header(file: BinaryIO, row: np.ndarray, count: int) -> None:
    header = {"descr": row.dtype.str, "fortran_order": False, "shape": (count, *row.shape)}
    np.lib.format.write_array_header_1_0(file, header)
