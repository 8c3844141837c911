"""The one image loader, for thumbnails, training, prediction and export.

An image is named by a *ref*: the path of a file, or `.../packs/KEY/rows.npy#ROW` for a row of a
pack in the cache.
"""

import io
import mimetypes
import os
import re
import shutil
import warnings
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from helagui.core.base.errors import UserError
from helagui.core.base.files import free_name, replacing, safe_name
from helagui.core.base.limits import MAX_PIXELS
from helagui.core.images.deep import check_size, deep_image

# Listed, because some of Pillow's other readers hand the file to an outside program.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "HEIF", "PPM", "JPEG2000")
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif")
MISSING = "the file is missing"
_TOO_LARGE = f"it has more than the limit of {MAX_PIXELS // 10**6} megapixels"

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # It is refused below.


class UnreadableImage(UserError):
    def __init__(self, ref: str, reason: str) -> None:
        super().__init__(f"{ref} cannot be read: {reason}.")
        self.ref, self.reason = ref, reason


def load_image(path: str | Path, at_least: int | None = None) -> Image.Image:
    """An upright 8-bit sRGB image, with any transparency laid on white.

    With `at_least`, the image may come back smaller, though no side below that many pixels: far
    quicker for large JPEGs. `image.info["pages"]` counts the pages, of which this is the first.
    """
    ref = str(path)
    try:
        if row := pack_row(ref):
            return Image.fromarray(open_pack(row[0])[row[1]])
        with open(ref, "rb") as file:
            return _decode(file, at_least)
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise nearly every type on damaged bytes.
        raise UnreadableImage(ref, _reason(ref, error)) from error


def looks_like_image(path: str) -> bool:
    """By its extension or, where that says nothing, by its first bytes."""
    if path.lower().endswith(SUFFIXES):
        return True
    if kind := mimetypes.guess_type(f"file{os.path.splitext(path)[1].lower()}")[0]:
        return kind.startswith("image/")
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Exception:
        return False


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


def _decode(file: io.BufferedReader, at_least: int | None) -> Image.Image:
    image = deep_image(file) or Image.open(file, formats=FORMATS)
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
    if profile and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha:
        image.paste("white", mask=ImageOps.invert(alpha))
    # These describe the pixels as they were. Pillow's readers still need the other keys.
    for key in ("icc_profile", "exif", "xmp", "transparency"):
        image.info.pop(key, None)
    image.info["pages"] = pages
    return image


@cache
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or meant for another mode, which viewers ignore too."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # So that threads can share it.
        )
    except ImageCms.PyCMSError:
        return None


def _reason(ref: str, error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return _TOO_LARGE
    if isinstance(error, FileNotFoundError):
        return MISSING
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if isinstance(error, UnidentifiedImageError):
        empty = os.path.getsize(ref) == 0
        return "the file is empty" if empty else "it is not an image in a known format"
    if "truncated" in str(error).lower():
        return "the file is cut short"
    return f"the file is damaged ({error})"
