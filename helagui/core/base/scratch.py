"""Folders that appear whole or not at all. What a killed process left of one is cleared later."""

import errno
import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from helagui.core.base.files import patiently, remove

_LOCK, _OWNER = "lock", "owner"


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """An empty folder, whose contents become `target` if the block succeeds.

    A `target` that exists must be empty. It is filled rather than replaced, since it may be a
    link, a mount point or someone's working folder.
    """
    exists = target.is_dir()
    with _scratch_in(target if exists else target.parent) as scratch:
        contents = scratch / "contents"
        contents.mkdir()
        yield contents
        for path in sorted(contents.iterdir()) if exists else [contents]:
            _move(path, target / path.name if exists else target)


def clear_abandoned(folder: Path) -> None:
    """Delete the scratch folders that this machine signed and that no process still holds.

    Another machine's are left, as a lock may not reach across a network.
    """
    for scratch in folder.glob(".helagui-*.part"):
        with suppress(OSError):  # Which includes a lock that is held.
            if not scratch.is_symlink() and (scratch / _OWNER).read_bytes() == _signature(scratch):
                with FileLock(scratch / _LOCK, timeout=0):
                    remove(scratch / "contents")
                remove(scratch)


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    clear_abandoned(folder)
    scratch = folder / f".helagui-{uuid.uuid4().hex[:12]}.part"
    scratch.mkdir(parents=True)
    try:
        with FileLock(scratch / _LOCK):
            (scratch / _OWNER).write_bytes(_signature(scratch))  # Only once it is locked.
            try:
                yield scratch
            finally:
                remove(scratch / "contents")  # First, so that a kill leaves the rest signed.
    finally:
        remove(scratch)


def _signature(scratch: Path) -> bytes:
    return f"helagui on {socket.gethostname()} made {scratch.name}".encode()


def _move(path: Path, target: Path) -> None:
    if target.is_file():  # Renaming would replace it without a word.
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
    patiently(lambda: path.rename(target))
