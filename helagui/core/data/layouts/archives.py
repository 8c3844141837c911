"""Zip archives open like the folder inside them."""

import json
import os
import shutil
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from filelock import FileLock

from helagui.core.base import cache
from helagui.core.base.errors import UserError
from helagui.core.base.files import digest, free_name, remove, safe_name
from helagui.core.base.home import cache_folder
from helagui.core.base.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_RATIO, MAX_FILES
from helagui.core.base.progress import report
from helagui.core.base.scratch import building
from helagui.core.data.layouts.folders import SORTED_MARK, class_name, is_clutter

_SIZES = ".sizes.json"
_REVISION = "2"
"""Raised when the same archive would unpack differently."""
_UTF_8_FLAG, _UNICODE_PATH_FIELD = 0x800, 0x7075


def as_folder(path: Path) -> Path:
    """A zip archive's contents, unpacked once into the cache. Any other path is returned as is."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        return path
    stat = path.stat()
    key = digest(f"{path.absolute()} {stat.st_size} {stat.st_mtime_ns}", _REVISION)
    folder = cache.entry("archives", key) / safe_name(path.stem)
    with FileLock(cache.entry("locks", key)):
        if not _is_whole(folder):
            remove(folder)
            with building(folder) as scratch:
                unzip(path, scratch)
    return folder


def by_archive(refs: Iterable[str]) -> dict[Path, list[str]]:
    """The files that are in folders from `as_folder`: each such folder, and their paths in it."""
    archives, found = os.path.join(cache_folder(), "archives", ""), defaultdict(list)
    for ref in refs:
        if ref.startswith(archives):
            key, name, inside = ref.removeprefix(archives).split(os.sep, 2)
            found[Path(archives, key, name)].append(inside)
    return found


def unzip(path: Path, folder: Path) -> None:
    sizes = {}
    folders: dict[tuple[str, ...], Path] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_limits(path, members, shutil.disk_usage(folder).free)
            for number, member in enumerate(members):
                report(f"Unpacking {path.name}", number, len(members))
                parts = [p for p in PurePosixPath(_name(member)).parts if p not in ("/", "..")]
                if not parts or any(is_clutter(part) and part != SORTED_MARK for part in parts):
                    continue
                name = SORTED_MARK if parts[-1] == SORTED_MARK else safe_name(parts[-1])
                target = free_name(_make_folder(folder, parts[:-1], folders) / name)
                with archive.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                sizes[str(target.relative_to(folder))] = member.file_size
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is damaged ({error}). Copy or download it again.") from error
    except RuntimeError as error:  # A password, or a compression method that Python lacks.
        raise UserError(f"{path} cannot be unpacked ({error}). Unpack it, then open it.") from error
    (folder / _SIZES).write_text(json.dumps(sizes))


def _make_folder(root: Path, parts: list[str], made: dict[tuple[str, ...], Path]) -> Path:
    """Folders stay apart, though their safe names may be the same: '<5 mm' and '>5 mm'."""
    if not parts:
        return root
    key = tuple(map(class_name, parts))
    if key not in made:
        made[key] = free_name(_make_folder(root, parts[:-1], made) / safe_name(parts[-1]))
        made[key].mkdir()
    return made[key]


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 names without setting the flag that says so."""
    name = member.orig_filename  # Only some Pythons put the Unicode Path field in `filename`.
    if not member.flag_bits & _UTF_8_FLAG:
        stored = name.encode("cp437")
        name = (_unicode_path(member.extra, stored) or stored).decode(errors="surrogateescape")
    return name.replace("\\", "/")


def _unicode_path(extra: bytes, stored: bytes) -> bytes | None:
    """The UTF-8 name that Windows programs add to one in the local code page (APPNOTE 4.6.9)."""
    start = struct.pack("<BI", 1, zlib.crc32(stored))
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH_FIELD and field.startswith(start):
            return field.removeprefix(start)
    return None


def _check_limits(path: Path, members: list[zipfile.ZipInfo], free: int) -> None:
    size = sum(member.file_size for member in members)
    limit = min(MAX_ARCHIVE_BYTES, max(1 << 30, MAX_ARCHIVE_RATIO * path.stat().st_size))
    if len(members) > MAX_FILES:
        raise UserError(f"{path} holds more than the limit of {MAX_FILES:,} files.")
    if size > min(limit, free):
        bound = "the limit for an archive of its size" if size > limit else "the free disk space"
        raise UserError(f"{path} would unpack to {size / 2**30:.1f} GB, which is over {bound}.")


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False
