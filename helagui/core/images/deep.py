"""Files that Pillow would clip, darken, refuse or read in part, each as a raster."""

import io
import struct

import numpy as np
from PIL import ExifTags, Image

from helagui.core.images.kinds import is_dicom, is_tiff
from helagui.core.images.rasters import Planes, Raster, check_size, scale_alone, upright


def deep_raster(file: io.BufferedReader, planes: Planes) -> Raster | None:
    """None for an ordinary 8-bit picture. The TIFF and DICOM libraries load on first use."""
    head = file.peek(132)
    if is_dicom(head, file.name):
        from helagui.core.images.dicom import read_dicom

        return read_dicom(file, planes)
    if is_tiff(head):
        from helagui.core.images.tiffs import read_tiff

        return read_tiff(file, planes)
    if head.startswith(b"\x89PNG") and head[24:25] == b"\x10":
        check_size(*struct.unpack(">II", head[16:24]))
        return _deep_png(file)
    if head.startswith((b"P2", b"P5")):
        return Raster(np.atleast_3d(np.asarray(Image.open(file, formats=["PPM"]))))
    if head.startswith((b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")):
        return _deep_jpeg_2000(file, planes)
    return None


def _deep_png(file: io.BufferedReader) -> Raster:
    import imagecodecs

    values = np.atleast_3d(imagecodecs.png_decode(file.read()))
    header = Image.open(file, formats=["PNG"])
    # PNG's own getexif would decode the whole image again.
    values = upright(values, Image.Image.getexif(header).get(ExifTags.Base.Orientation, 1))
    colours = 3 if values.shape[2] >= 3 else 1
    return Raster(
        values[..., :colours],
        is_colour=colours == 3,
        alpha=scale_alone(values[..., colours]) if values.shape[2] > colours else None,
        profile=header.info.get("icc_profile"),
    )


def _deep_jpeg_2000(file: io.BufferedReader, planes: Planes) -> Raster | None:
    image = Image.open(file, formats=["JPEG2000"])
    if image.mode != "I;16" or planes == "first":
        return None
    check_size(*image.size)
    return Raster(np.atleast_3d(np.asarray(image)))
