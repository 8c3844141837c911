"""TIFF files with more than 8 bits, or with channels or planes, by tifffile's axes."""

import io
import math

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffPage, TiffPageSeries

from helagui.core.images.kinds import CAMERA_RAW, unread_reason
from helagui.core.images.rasters import (
    WHITES,
    Planes,
    Raster,
    Unsupported,
    check_size,
    finite,
    project,
    scale_alone,
    upright,
)

CHANNEL_AXES = "CES"
"""Channels, wavelengths and a pixel's samples. Any other axis, such as Z or time, is projected."""
UNNAMED_AXES = "IQ"


def read_tiff(file: io.BufferedReader, planes: Planes) -> Raster | None:
    """None for an ordinary picture, or for a document's pages."""
    # An OME file may name others, which the hash of this one would not cover.
    with tifffile.TiffFile(file, _multifile=False) as tiff:
        page = tiff.pages.first
        _refuse_camera_raw(tiff, file.name)
        parts = [TiffPageSeries([page])] if planes == "first" else _image_of(tiff)
        key, axes = parts[0].keyframe, _axes(parts[0])
        count = len(parts) * parts[0].size // (key.imagewidth * key.imagelength)
        is_whole = count == key.samplesperpixel and key.offset == page.offset
        if is_whole and _suits_pillow(key, planes):
            return None
        check_size(key.imagewidth, key.imagelength, count)
        stack = np.concatenate([_as_stack(_pixels(part), axes) for part in parts])
        if key.photometric == PHOTOMETRIC.PALETTE and stack.shape[-1] == 1 and not tiff.is_imagej:
            stack = (np.asarray(key.colormap).T[stack[..., 0]] >> 8).astype(np.uint8)
        values = upright(project(finite(stack), planes), int(key.tags.valueof("Orientation", 1)))
        has_alpha = _has_alpha(key, values, planes)
        colours = values[..., :-1] if has_alpha else values
        return Raster(
            colours,
            is_colour=colours.shape[2] == 3 and key.samplesperpixel >= 3 and not _is_grey(key),
            black_is=_highest(key) if key.photometric == PHOTOMETRIC.MINISWHITE else None,
            alpha=scale_alone(values[..., -1]) if has_alpha else None,
            profile=key.iccprofile,
            pages=len(tiff.pages) if count == key.samplesperpixel else _images(tiff, len(parts)),
        )


def _refuse_camera_raw(tiff: tifffile.TiffFile, name: str) -> None:
    """Its first page is a small preview."""
    first = tiff.pages.first
    mosaics = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    has_mosaic = any(page.keyframe.photometric in mosaics for page in (first, *(first.pages or ())))
    is_canon = tiff.filehandle.seek(8) and tiff.filehandle.read(3) == b"CR\x02"
    if has_mosaic or is_canon or first.is_dng or unread_reason(name) == CAMERA_RAW:
        raise Unsupported(CAMERA_RAW)


def _image_of(tiff: tifffile.TiffFile) -> list[TiffPageSeries]:
    """The series that make up the file's first image, passing over a preview that comes before."""
    series = tiff.series
    first = max(series, key=lambda s: s.size) if tiff.pages.first.is_reduced else series[0]
    if not _may_be_stack(first) and any(axis in UNNAMED_AXES for axis in first.axes):
        return [TiffPageSeries([first.keyframe])]
    if _may_be_stack(first) and first.kind == "shaped":  # Written a plane at a time.
        return [s for s in series if (s.shape, s.dtype) == (first.shape, first.dtype)]
    return [first]


def _may_be_stack(series: TiffPageSeries) -> bool:
    """Where nothing says what the pages are, grey ones are planes, but for a sheet's two sides."""
    bits = np.max(series.keyframe.bitspersample)
    is_sheet = bits == 8 and len(series) == 2 and series.kind in ("generic", "uniform")
    return _is_grey(series.keyframe) and bits >= 8 and not is_sheet


def _axes(series: TiffPageSeries) -> str:
    """An (H, W, C) array that was saved with no word of its axes has H very narrow pages."""
    if series.kind != "shaped" or series.axes != "QYX":
        return series.axes
    height, width, last = series.shape
    return "YXC" if last < min(height, width) and (last <= 16 or height == width) else "QYX"


def _images(tiff: tifffile.TiffFile, used: int) -> int:
    return 1 + max(0, sum(not series.keyframe.is_reduced for series in tiff.series) - used)


def _is_grey(page: TiffPage) -> bool:
    return page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)


def _suits_pillow(page: TiffPage, planes: Planes) -> bool:
    if page.photometric > PHOTOMETRIC.RGB:
        return True
    is_signed = page.sampleformat == tifffile.SAMPLEFORMAT.INT and planes != "first"
    if np.max(page.bitspersample) > 8 or is_signed:
        return False
    has_plain_alpha = _declares_alpha(page) and page.planarconfig == tifffile.PLANARCONFIG.CONTIG
    return planes == "first" or not page.extrasamples or has_plain_alpha


def _pixels(series: TiffPageSeries) -> np.ndarray:
    values = series.asarray()
    return values.astype(np.uint8) * 255 if values.dtype == bool else values


def _as_stack(values: np.ndarray, axes: str) -> np.ndarray:
    """(Z, H, W, C), whatever axes the file has."""
    channels = [place for place, axis in enumerate(axes) if axis in CHANNEL_AXES]
    kept = [axes.index("Y"), axes.index("X"), *channels]
    count = math.prod(values.shape[place] for place in channels)
    shape = (-1, values.shape[kept[0]], values.shape[kept[1]], count)
    return np.moveaxis(values, kept, range(-len(kept), 0)).reshape(shape)


def _declares_alpha(page: TiffPage) -> bool:
    return page.extrasamples in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))


def _has_alpha(page: TiffPage, values: np.ndarray, planes: Planes) -> bool:
    """Writers call any fourth channel alpha. A real one is fully opaque over some of the image."""
    if not _declares_alpha(page) or values.shape[2] not in (2, 4):
        return False
    last = values[..., -1]
    top = last.max()
    return planes == "first" or bool(top in (1, *WHITES) and (last == top).mean() > 0.01)


def _highest(page: TiffPage) -> float:
    return 1 if page.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP else 2**page.bitspersample - 1
