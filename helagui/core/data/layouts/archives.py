"""Zip archives open like the folder inside them."""

import json
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from filelock import FileLock

from helagui.core.base import cache
from helagui.core.base.errors import UserError
from helagui.core.base.files import digest, free_name, remove, replacing, safe_name
from helagui.core.base.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_RATIO, MAX_FILES
from helagui.core.base.progress import report
from helagui.core.data.layouts.folders import is_clutter

_SIZES = ".sizes.json"


def as_folder(path: Path) -> Path:
    """A zip archive's contents, unpacked once into the cache. Any other path is returned as is."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        return path
    stat = path.stat()
    key = digest(f"{path.absolute()} {stat.st_size} {stat.st_mtime_ns}")
    folder = cache.entry("archives", key) / safe_name(path.stem)
    with FileLock(cache.entry("locks", key)):
        if not _is_whole(folder):
            remove(folder)
            with replacing(folder) as scratch:
                unzip(path, scratch)
    return folder


def unzip(path: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    sizes = {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_limits(path, members, shutil.disk_usage(folder).free)
            for number, member in enumerate(members):
                report(f"Unpacking {path.name}", number, len(members))
                parts = [p for p in PurePosixPath(_name(member)).parts if p not in ("/", "..")]
                if not parts or any(map(is_clutter, parts)):
                    continue
                target = free_name(folder.joinpath(*map(safe_name, parts)))
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                sizes[str(target.relative_to(folder))] = member.file_size
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is damaged ({error}). Copy or download it again.") from error
    except RuntimeError as error:  # A password, or a compression method that Python lacks.
        raise UserError(f"{path} cannot be unpacked ({error}). Unpack it, then open it.") from error
    (folder / _SIZES).write_text(json.dumps(sizes))


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 names without setting the flag that says so."""
    name = member.filename
    if not member.flag_bits & 0x800:
        name = name.encode("cp437").decode(errors="backslashreplace").replace("\\x", "%")
    return name.replace("\\", "/")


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
