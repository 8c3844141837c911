"""DICOM images: rescaled, with higher always brighter, and through any window of their own."""

import io

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut

from helagui.core.images.dicom_codecs import offer_codecs
from helagui.core.images.rasters import Planes, Raster, Unsupported, check_size, finite, project

offer_codecs()


def read_dicom(file: io.BufferedReader, planes: Planes) -> Raster:
    """Several frames are a stack."""
    scan = pydicom.dcmread(file, force=True)
    if not any(name in scan for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise Unsupported("it is a DICOM file that holds no image")
    syntax = scan.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
    if syntax.value in pydicom.uid.MPEGTransferSyntaxes:
        raise Unsupported("it is a DICOM video; save its frames as images")
    check_size(scan.Columns, scan.Rows, int(scan.get("NumberOfFrames") or 1))
    stack = scan.pixel_array.reshape(-1, scan.Rows, scan.Columns, scan.SamplesPerPixel)
    if scan.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(stack[..., 0], scan)[..., :3]
        stack = (colours >> 8 * (colours.itemsize - 1)).astype(np.uint8)
    if stack.shape[-1] == 3:
        return Raster(project(stack, planes), is_colour=True)
    _adopt_frame_settings(scan)
    values = finite(apply_modality_lut(stack, scan))
    shares = _through_window(values, scan)
    if scan.PhotometricInterpretation == "MONOCHROME1":
        ends = apply_modality_lut(np.array(_stored_range(scan)), scan)
        values = (ends.sum() - values).astype(values.dtype)
        shares = None if shares is None else 1 - shares
    windowed = None
    if shares is not None:
        windowed = Raster((255 * project(shares, planes) + 0.5).astype(np.uint8))
    return Raster(project(values, planes), windowed=windowed)


def _adopt_frame_settings(scan: pydicom.Dataset) -> None:
    """An enhanced file keeps its rescale and window in groups, for all frames or for each."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        for group in scan.get(groups, [])[:1]:
            for name in ("PixelValueTransformationSequence", "FrameVOILUTSequence"):
                for settings in group.get(name, [])[:1]:
                    scan.update(settings)


def _stored_range(scan: pydicom.Dataset) -> tuple[int, int]:
    if "BitsStored" not in scan:
        return 0, 1
    count = 2**scan.BitsStored
    return (-count // 2, count // 2 - 1) if scan.PixelRepresentation else (0, count - 1)


def _through_window(values: np.ndarray, scan: pydicom.Dataset) -> np.ndarray | None:
    """In [0, 1]. None if the file has no window that can be used."""
    if scan.get("VOILUTSequence"):
        bits = scan.VOILUTSequence[0].LUTDescriptor[2]
        return apply_voi_lut(values.round().astype(np.int32), scan) / (2**bits - 1)
    centre, width = scan.get("WindowCenter"), scan.get("WindowWidth")
    if centre is None or width is None or np.ravel(width)[0] < 1 or "BitsStored" not in scan:
        return None
    # pydicom's output range depends on the file, so ask it where black and white fall.
    black, white = apply_voi_lut(np.ravel(centre)[0] + np.ravel(width)[0] * np.r_[-9, 9], scan)
    return (apply_voi_lut(values, scan) - black) / (white - black)
