"""What a file is: an image, something that a user would take for one, or neither."""

import mimetypes
import os

from PIL import Image

# Listed, because some of Pillow's other readers hand the file to an outside program.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "HEIF", "PPM", "JPEG2000")
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif")
DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")

VIDEO = "it is a video; save its frames as images"
CAMERA_RAW = "it is a camera's RAW file; develop it to TIFF or JPEG"
_UNREAD = {
    VIDEO: "mp4 m4v mov qt avi mkv webm wmv asf flv mpg mpeg mts m2ts 3gp ogv mxf vob h264 mjpeg",
    CAMERA_RAW: "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf "
    "raw rw2 rwl sr2 srf srw x3f",
    "its microscope's format is not read; export it as OME-TIFF": "czi zvi nd2 lif lof oib oif "
    "oir vsi ims dv mrxs isyntax dm3 dm4 mrc ser",
    "it is a volume in a format that is not read; export it as TIFF or DICOM": "nii nii.gz nrrd "
    "mha mhd mgz mnc",
    "it is a drawing or a document; export it as PNG": "pdf eps ai svg svgz emf wmf cdr",
    "its format is not read; export it as PNG or TIFF": "psd psb xcf kra jxl jxr exr hdr tga pcx "
    "dds ico fits fts fit",
}
_REASONS = {suffix: reason for reason, suffixes in _UNREAD.items() for suffix in suffixes.split()}
_VIDEO_BRANDS = (b"isom", b"iso2", b"mp41", b"mp42", b"avc1", b"qt  ", b"M4V ", b"3gp4", b"3gp5")


def is_tiff(head: bytes) -> bool:
    return head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"))


def is_dicom(head: bytes, name: str) -> bool:
    """An old file has no preamble, and starts with its first group of tags."""
    is_old = name.lower().endswith(DICOM_SUFFIXES) and head.startswith((b"\x08\0", b"\x02\0"))
    return is_old or head[128:132] == b"DICM"


def unread_reason(path: str) -> str:
    """Why a file with this name is not read, if a user would take it for an image or a video."""
    name = os.path.basename(path).lower()
    suffix = "nii.gz" if name.endswith(".nii.gz") else os.path.splitext(name)[1][1:]
    return _REASONS.get(suffix) or (VIDEO if _media_type(path).startswith("video/") else "")


def is_video(head: bytes) -> bool:
    is_mp4 = head[4:8] == b"ftyp" and head[8:12] in _VIDEO_BRANDS
    return is_mp4 or head[8:12] == b"AVI " or head.startswith(b"\x1a\x45\xdf\xa3")


def looks_like_image(path: str) -> bool:
    """By its extension or, where that says nothing, by its first bytes."""
    if path.lower().endswith((*SUFFIXES, *DICOM_SUFFIXES)):
        return True
    if kind := _media_type(path):
        return kind.startswith("image/")
    try:
        with open(path, "rb") as file:
            head = file.peek(132)
            return is_dicom(head, path) or is_video(head) or bool(Image.open(file, formats=FORMATS))
    except Exception:
        return False


def _media_type(path: str) -> str:
    """None for a number, in which scanners end their files' names."""
    suffix = os.path.splitext(path)[1].lower()
    return "" if suffix[1:].isdecimal() else mimetypes.guess_type(f"file{suffix}")[0] or ""
