"""What each image is: its content hash, and whether it can be read. Both are remembered.

A file may be overwritten at any moment, so what is read from one is kept only under the hash or
the stamp that the file had for the whole of the reading.
"""

import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from helagui.core.base.cache import Store
from helagui.core.base.files import digest, file_digest
from helagui.core.base.progress import ahead, batches, report
from helagui.core.images.loading import UnreadableImage, decode, pack_row
from helagui.core.images.packs import row_digests
from helagui.core.images.ranges import Depth
from helagui.core.images.rasters import Planes, Raster

T = TypeVar("T")

BATCH = 2048
KEPT_IN_MEMORY = 50_000
SETTLING_NANOSECONDS = 2_100_000_000
"""The coarsest file system, FAT, tells the time in steps of two seconds."""


class Check(NamedTuple):
    digest: str
    problem: str = ""
    pages: int = 1
    depth: Depth = Depth()


class StillChanging(UnreadableImage):
    def __init__(self, ref: str) -> None:
        super().__init__(ref, "it is still being written")


_recent: dict[str, dict[str, Check]] = defaultdict(dict)


def digests(refs: Sequence[str]) -> list[str]:
    """A content hash for each image, without decoding any. Empty for a file that will not open."""
    return [found.digest for found in _remembered(refs, "hashes", _hash, "Reading images")]


def check_images(refs: Sequence[str], planes: Planes = "blend") -> list[Check]:
    """Decode each image, once for as long as its file stays the same."""
    return _remembered(
        refs, f"decodings-{planes}", partial(_check, planes=planes), "Checking images"
    )


def read_with_digest(ref: str, read: Callable[[str], T]) -> tuple[T, str]:
    """`read(ref)`, and the hash of the very content that it read."""
    if row := pack_row(ref):
        return read(ref), row_digests(row[0])[row[1]]
    for _ in range(3):
        before = stamp(ref)
        content = _hash(ref).digest
        value = read(ref)
        unchanged = stamp(ref) == before if before else _hash(ref).digest == content
        if content and unchanged:
            return value, content
    raise StillChanging(ref)


def stamp(ref: str) -> str:
    """A key for a file, which any write to it changes. It costs no reading.

    Empty for a missing file, and for one so new that another write could leave its times the same.
    """
    now = time.time_ns()
    try:
        stat = os.stat(ref)
    except OSError:
        return ""
    # The change time catches edits by tools that put the modification time back.
    modified, changed = stat.st_mtime_ns, stat.st_ctime_ns
    if abs(now - modified) < SETTLING_NANOSECONDS or abs(now - changed) < SETTLING_NANOSECONDS:
        return ""
    return digest(f"{ref} {stat.st_ino} {stat.st_size} {modified} {changed}")


def _hash(ref: str) -> Check:
    with suppress(OSError):
        return Check(file_digest(ref))
    return Check("")


def _check(ref: str, planes: Planes) -> Check:
    try:
        image, content = read_with_digest(ref, lambda ref: decode(ref, 32, planes))
    except UnreadableImage as error:
        return Check("", error.reason)
    if isinstance(image, Raster):
        return Check(content, pages=image.pages, depth=Depth.of(image))
    return Check(content, pages=image.info["pages"])


def _remembered(
    refs: Sequence[str], name: str, examine: Callable[[str], Check], stage: str
) -> list[Check]:
    def examine_all(part: Sequence[str]) -> list[tuple[str, Check, str]]:
        """Each file's check, and its stamp afterwards."""
        return [(ref, examine(ref), stamp(ref)) for ref in part]

    store, recent = Store("files", name), _recent[name]
    if len(recent) > KEPT_IN_MEMORY:
        recent.clear()
    found: dict[str, Check] = {}
    for number, batch in enumerate(batches(refs, BATCH)):
        report(stage, number * BATCH, len(refs))
        stamps = {}
        for ref in batch:
            if row := pack_row(ref):
                found[ref] = Check(row_digests(row[0])[row[1]])
            elif remembered := recent.get(key := stamp(ref)):
                found[ref] = remembered
            else:
                stamps[ref] = key
        stored = _load(store, [key for key in stamps.values() if key])
        found |= {ref: stored[key] for ref, key in stamps.items() if key in stored}
        fresh: dict[str, Check] = {}
        try:
            for part in ahead(examine_all, batches([r for r in stamps if r not in found], 16)):
                for ref, check, after in part:
                    found[ref] = check
                    if check.digest and after and after == stamps[ref]:
                        fresh[after] = check
                report(stage, len(found), len(refs))
        finally:
            store.put({key: _dumped(check) for key, check in fresh.items()})
        recent |= stored | fresh
    return [found[ref] for ref in refs]


def _dumped(check: Check) -> bytes:
    return json.dumps(check[:3] if check.depth == Depth() else check).encode()


def _parsed(values: list[Any]) -> Check:
    return Check(*values[:3], *map(Depth._make, values[3:]))


def _load(store: Store, keys: list[str]) -> dict[str, Check]:
    if not keys:
        return {}
    stored = store.get(keys)
    values = json.loads(b"[%b]" % b",".join(stored.values()))  # One parse is far quicker than many.
    return dict(zip(stored, map(_parsed, values), strict=True))
