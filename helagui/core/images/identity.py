"""What each image is: its content hash, and whether it can be read. Both are remembered."""

import json
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from helagui.core.base.cache import Store
from helagui.core.base.files import digest, file_digest
from helagui.core.base.progress import ahead, batches, report
from helagui.core.images.loading import UnreadableImage, load_image, pack_row
from helagui.core.images.packs import row_digests


class Check(NamedTuple):
    digest: str
    problem: str = ""
    pages: int = 1


KEPT_IN_MEMORY = 50_000
_recent: dict[str, dict[str, Check]] = {"digests": {}, "checks": {}}


def digests(refs: Sequence[str]) -> list[str]:
    """A content hash for each image, without decoding any. Empty for a file that will not open."""
    return [found.digest for found in _remembered(refs, "digests", _hash, "Reading images")]


def check_images(refs: Sequence[str]) -> list[Check]:
    """Decode each image, once for as long as its file stays the same."""
    return _remembered(refs, "checks", _check, "Checking images")


def _hash(ref: str) -> Check:
    try:
        return Check(file_digest(ref))
    except OSError:
        return Check("")


def _check(ref: str) -> Check:
    try:
        pages = load_image(ref, at_least=32).info["pages"]
    except UnreadableImage as error:
        return Check("", error.reason)
    return _hash(ref)._replace(pages=pages)


def stamp(ref: str) -> str:
    try:
        stat = os.stat(ref)
    except OSError:
        return ""
    # The change time catches edits by tools that put the modification time back.
    return digest(f"{ref} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}")


def _remembered(
    refs: Sequence[str], name: str, examine: Callable[[str], Check], stage: str
) -> list[Check]:
    store, recent = Store("files", name), _recent[name]
    if len(recent) > KEPT_IN_MEMORY:
        recent.clear()
    found: dict[str, Check] = {}
    for number, batch in enumerate(batches(refs, 2048)):
        report(stage, number * 2048, len(refs))
        stamps = {}
        for ref in batch:
            if row := pack_row(ref):
                found[ref] = Check(row_digests(row[0])[row[1]])
            elif remembered := recent.get(key := stamp(ref)):
                found[ref] = remembered
            else:
                stamps[ref] = key
        known = store.get(list(stamps.values())) if stamps else {}
        found |= {r: Check(*json.loads(known[s])) for r, s in stamps.items() if s in known}
        fresh: dict[str, Check] = {}
        try:
            parts = batches([ref for ref in stamps if ref not in found], 16)
            for part in ahead(lambda part: {ref: examine(ref) for ref in part}, parts):
                fresh |= part
                report(stage, len(found) + len(fresh), len(refs))
        finally:
            store.put({stamps[r]: json.dumps(c).encode() for r, c in fresh.items() if c.digest})
        found |= fresh
        recent |= {key: found[ref] for ref, key in stamps.items() if found[ref].digest}
    return [found[ref] for ref in refs]
