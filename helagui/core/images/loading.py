"""The one image loader, for thumbnails, training, prediction and export.

An image is named by a *ref*: the path of a file, or `.../packs/KEY/rows.npy#ROW` for a row of a
pack in the cache.
"""

import os
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from helagui.core.base.errors import UserError
from helagui.core.base.files import free_name, replacing, safe_name
from helagui.core.base.limits import MAX_PIXELS
from helagui.core.images.colours import as_image, in_srgb
from helagui.core.images.deep import deep_raster
from helagui.core.images.kinds import FORMATS, VIDEO, is_video, unread_reason
from helagui.core.images.rasters import Planes, Raster, Unsupported, check_size

MISSING = "the file is missing"
_TOO_LARGE = f"it has more than the limit of {MAX_PIXELS // 10**6} megapixels"

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # It is refused below.


class UnreadableImage(UserError):
    def __init__(self, ref: str, reason: str) -> None:
        super().__init__(f"{ref} cannot be read: {reason}.")
        self.ref, self.reason = ref, reason


def load_image(
    path: str | Path, at_least: int | None = None, planes: Planes = "blend"
) -> Image.Image:
    """An upright 8-bit sRGB image, with any transparency laid on white.

    Its brightness is told from this file alone. With `at_least`, the image may come back smaller,
    though no side below that many pixels: far quicker for large JPEGs. `image.info["pages"]`
    counts the pages, of which this is the first.
    """
    found = decode(str(path), at_least, planes)
    if isinstance(found, Image.Image):
        return found
    image = as_image((found.windowed or found).own_bytes())
    if found.alpha is not None:
        image.putalpha(Image.fromarray(found.alpha))
    image.info = {"pages": found.pages, "icc_profile": found.profile}
    return _finished(image, at_least)


def load_raster(ref: str, at_least: int | None = None, planes: Planes = "blend") -> Raster:
    """Any image as numbers. Only an ordinary picture may come back smaller."""
    found = decode(ref, at_least, planes)
    return found if isinstance(found, Raster) else Raster(np.asarray(found), is_colour=True)


def decode(ref: str, at_least: int | None, planes: Planes) -> Image.Image | Raster:
    """An ordinary picture, ready for use, or the numbers of any other image."""
    with reading(ref):
        if row := pack_row(ref):
            return Image.fromarray(open_pack(row[0])[row[1]])
        with open(ref, "rb") as file:
            if is_video(file.peek(12)):
                raise Unsupported(VIDEO)
            return deep_raster(file, planes) or _finished(Image.open(file, "r", FORMATS), at_least)


@contextmanager
def reading(ref: str) -> Iterator[None]:
    """Any failure becomes an `UnreadableImage`, with a reason that a user can follow."""
    try:
        yield
    except (MemoryError, UnreadableImage):
        raise
    except Exception as error:  # Decoders raise nearly every type on damaged bytes.
        raise UnreadableImage(ref, _reason(ref, error)) from error


def count_pages(ref: str, planes: Planes = "blend") -> int:
    """Without decoding a file that has only one. A file that cannot be read has one."""
    with suppress(Exception), Image.open(ref, formats=FORMATS) as image:
        if getattr(image, "n_frames", 1) > 1:
            found = decode(ref, 32, planes)
            return found.pages if isinstance(found, Raster) else found.info["pages"]
    return 1


def pack_row(ref: str) -> tuple[str, int] | None:
    pack, _, row = ref.rpartition("#")
    return (pack, int(row)) if row.isdecimal() and _is_pack(pack) else None


@lru_cache(maxsize=16)
def _is_pack(path: str) -> bool:
    """Told by its place, since a user's file may be called 'x.npy#3'."""
    return bool(re.search(r"[/\\]packs[/\\][^/\\]+[/\\]rows\.npy$", path))


@lru_cache(maxsize=16)
def open_pack(path: str) -> np.ndarray:
    return np.load(path, mmap_mode="r")


def display_name(ref: str) -> str:
    return f"image {row[1]}" if (row := pack_row(ref)) else os.path.basename(ref)


def describe_place(ref: str) -> str:
    """A packed image's path is in the cache, and would tell a user nothing."""
    return display_name(ref) if pack_row(ref) else ref


def copy_name(ref: str, prefix: str = "") -> tuple[str, str]:
    """The stem and suffix for a copy of an image, valid on every system."""
    name = display_name(ref)
    stem, suffix = (name, ".png") if pack_row(ref) else os.path.splitext(name)
    if not re.fullmatch(r"\.[\w#]{1,10}", suffix, re.ASCII):
        stem, suffix = name, ""
    return safe_name(prefix + stem), suffix


def save_copy(ref: str, target: Path) -> None:
    """Write a new file. Only a fault of the original raises `UnreadableImage`."""
    if pack_row(ref):
        load_image(ref).save(target, "PNG")
        return
    try:
        original = open(ref, "rb")  # noqa: SIM115
    except OSError as error:
        raise UnreadableImage(ref, _reason(ref, error)) from error
    with original, target.open("xb") as copy:
        stat = os.fstat(original.fileno())
        shutil.copyfileobj(original, copy)
    os.utime(target, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def copy_image(ref: str, folder: Path) -> Path:
    """Copy an image into a folder, under its own name or a free one like it."""
    target = free_name(folder / "".join(copy_name(ref)))
    with replacing(target) as scratch:
        save_copy(ref, scratch)
    return target


def _finished(image: Image.Image, at_least: int | None) -> Image.Image:
    check_size(*image.size)
    # A phone's JPEG may hold a preview or a depth map as a second frame; that is not a page.
    pages = 1 if image.format == "MPO" else image.info.get("pages", getattr(image, "n_frames", 1))
    profile = image.info.get("icc_profile")
    if at_least:
        image.draft(None, (at_least, at_least))
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    if at_least and (factor := min(image.size) // (2 * at_least)) > 1:
        image = image.reduce(factor)
    alpha = image.getchannel("A") if image.mode.endswith("A") else None
    if alpha:
        image = image.convert(image.mode[:-1])
    image = in_srgb(image, profile, alpha)
    # These describe the pixels as they were. Pillow's readers still need the other keys.
    for key in ("icc_profile", "exif", "xmp", "transparency"):
        image.info.pop(key, None)
    image.info["pages"] = pages
    return image


def _reason(ref: str, error: Exception) -> str:
    if isinstance(error, Unsupported):
        return str(error)
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return _TOO_LARGE
    if isinstance(error, FileNotFoundError):
        return MISSING
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if reason := unread_reason(ref):
        return reason
    if isinstance(error, UnidentifiedImageError):
        empty = os.path.getsize(ref) == 0
        return "the file is empty" if empty else "it is not an image in a known format"
    if "truncated" in str(error).lower():
        return "the file is cut short"
    return f"the file is damaged ({error})"


def is_there(ref: str) -> bool:
    return os.path.exists(row[0] if (row := pack_row(ref)) else ref)
