"""Writing files so that a crash leaves the old version or the new one, never a part."""

import hashlib
import os
import re
import shutil
import time
import unicodedata
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import TypeVar

from helagui.core.base.errors import UserError

T = TypeVar("T")
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch path, renamed to `target` if the block succeeds. See also `building`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.part{target.suffix}")
    try:
        yield scratch
        if scratch.is_file():
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
        patiently(lambda: scratch.replace(target))
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(target)
        raise
    finally:
        remove(scratch)


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses, for a moment, to replace a file that is being read, and the reverse."""
    for _ in range(40 if os.name == "nt" else 0):
        with suppress(PermissionError):
            return action()
        time.sleep(0.025)
    return action()


def write(target: Path, content: str | bytes) -> None:
    with replacing(target) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def remove(path: Path) -> None:
    """Delete a file or folder. Of a link, here or inside, only the link is deleted."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        path.unlink(missing_ok=True)


def require_free(target: Path, overwrite: bool = False) -> None:
    """Refuse a target that holds something. A folder's contents are never replaced."""
    if target.is_dir():
        if any(target.iterdir()):
            raise UserError(f"{target} already exists and is not empty. Choose another name.")
    elif os.path.lexists(target) and not overwrite:
        raise UserError(
            f"{target} already exists. Choose another name, or pass --overwrite (in Python, "
            "overwrite=True)."
        )


def free_name(path: Path) -> Path:
    """`path`, or the first of 'name-2', 'name-3', ... that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(p for p in chain([path], numbered) if not os.path.lexists(p))


class UniqueNames:
    """Names for one new folder, which differ even on a disk that ignores case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(map(self._folded, taken))
        self._repeats: Counter[str] = Counter()

    def take(self, stem: str, suffix: str = "") -> str:
        """The name, or the next of 'stem-2', 'stem-3', ..."""
        name = stem + suffix
        wanted = self._folded(name)
        while self._folded(name) in self._taken:
            self._repeats[wanted] += 1
            name = f"{stem}-{self._repeats[wanted] + 1}{suffix}"
        self._taken.add(self._folded(name))
        return name

    @staticmethod
    def _folded(name: str) -> str:
        return unicodedata.normalize("NFD", name).casefold()


def valid_text(name: str) -> str:
    """A name from the disk, with each byte that is not UTF-8 spelled out, as in 'caf%e9'."""
    return re.sub(r"[\ud800-\udfff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02x}", name)


def safe_name(text: str) -> str:
    """A user's text as one file name that is valid, visible and harmless on every system."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", valid_text(text)).strip(" .")
    name = name.encode()[:200].decode(errors="ignore").rstrip(" .")
    return f"_{name}" if not name or _RESERVED_ON_WINDOWS.fullmatch(name) else name


def digest(*parts: str | bytes | memoryview) -> str:
    """A 32-character content hash."""
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part.encode(errors="surrogateescape") if isinstance(part, str) else part)
        hasher.update(b"\0")
    return hasher.hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
