"""Images with more than 8 bits a channel, which Pillow would clip, darken or refuse."""

import io
import struct

import numpy as np
from PIL import ExifTags, Image

from helagui.core.base.limits import MAX_PIXELS

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))


def deep_image(file: io.BufferedReader) -> Image.Image | None:
    """The file as an 8-bit image if it is a deep PNG, TIFF or PGM; otherwise None."""
    head = file.peek(26)
    if head.startswith(_TIFF):
        return _deep_tiff(file)
    if head.startswith(b"\x89PNG") and head[24:25] == b"\x10":
        import imagecodecs

        check_size(*struct.unpack(">II", head[16:24]))
        image = _to_bytes(imagecodecs.png_decode(file.read()))
        image.info = Image.open(file, formats=["PNG"]).info
        image.info.pop("transparency", None)  # Already an alpha channel.
        return image
    if head.startswith((b"P2", b"P5")):
        return _to_bytes(np.asarray(Image.open(file, formats=["PPM"])))
    return None


def _deep_tiff(file: io.BufferedReader) -> Image.Image | None:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        if np.max(page.bitspersample) <= 8 or page.photometric > tifffile.PHOTOMETRIC.RGB:
            return None
        check_size(page.imagewidth, page.imagelength)
        if page.samplesperpixel > 4 or (
            page.samplesperpixel in (2, 4) and not any(page.extrasamples)
        ):
            raise ValueError(f"its {page.samplesperpixel} channels are neither grey nor colour")
        pixels = page.asarray()
        if "S" in page.axes:
            pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
        image = _to_bytes(pixels)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            image = image.point(lambda value: 255 - value)
        image.info = {"pages": len(tiff.pages), "icc_profile": page.iccprofile}
        image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        return image


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def _to_bytes(pixels: np.ndarray) -> Image.Image:
    pixels = np.atleast_3d(pixels)
    colours = 3 if pixels.shape[2] >= 3 else 1
    parts = [_scale(part) for part in np.split(pixels, [colours], axis=2) if part.size]
    scaled = np.concatenate(parts, axis=2)
    return Image.fromarray(scaled[..., 0] if scaled.shape[2] == 1 else scaled)


def _scale(values: np.ndarray) -> np.ndarray:
    """Black is 0, or the lowest value if that is negative. Nothing is clipped.

    White is the top of the smallest usual range that holds every value: 8, 10, 12, 14 or 16 bits
    for whole numbers (cameras store 12 bits in 16), and 1 for floats. Past those, it is the
    highest value.
    """
    floating = values.dtype.kind == "f"
    if floating:
        values = np.nan_to_num(values, posinf=values.max(where=np.isfinite(values), initial=0))
        values[values == np.finfo(values.dtype).min] = 0  # The usual mark for "no data".
    black, top = min(float(values.min()), 0), float(values.max())
    whites = (1,) if floating else _WHITES
    white = next((white for white in whites if top <= white and black == 0), top)
    step = 255 / (white - black or 1)
    strips = np.array_split(values, len(values) // 256 + 1)
    return np.concatenate([((s.astype(float) - black) * step + 0.5).astype("u1") for s in strips])
