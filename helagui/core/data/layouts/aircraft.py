"""FGVC-Aircraft, whose photos end in a copyright banner that must be cut off."""

import io
import struct
from pathlib import Path

from helagui.core.base import cache
from helagui.core.base.files import digest, write
from helagui.core.base.progress import ahead, report
from helagui.core.data.dataset import Item
from helagui.core.images.loading import UnreadableImage, load_image

BANNER_ROWS = 20
_JPEG_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)


def read_aircraft_with_banners(root: Path) -> list[Item]:
    labels = {}
    for table in sorted(root.glob("images_variant_*.txt")):
        for line in filter(str.strip, table.read_text().splitlines()):
            name, _, label = line.strip().partition(" ")
            labels[name] = label
    return [Item(str(root / "images" / f"{name}.jpg"), labels[name]) for name in sorted(labels)]


def read_aircraft(root: Path) -> list[Item]:
    """The items are copies in the cache, so that nothing else need know of the banner."""
    originals = read_aircraft_with_banners(root)
    photos = [Path(item.ref) for item in originals]
    folder = cache.entry("cut", digest(str(BANNER_ROWS), *map(_stamp, photos)))
    items: list[Item] = []
    for item, file in zip(originals, ahead(lambda photo: _cut(photo, folder), photos), strict=True):
        report("Cutting off the banners", len(items), len(originals))
        items.append(item._replace(ref=str(file)))
    return items


def _stamp(photo: Path) -> str:
    try:
        stat = photo.stat()
    except OSError:
        return ""
    return f"{photo} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _cut(photo: Path, folder: Path) -> Path:
    """The copy; or the photo itself if it cannot be read, for its check to report."""
    copy = folder / photo.name
    if copy.exists():
        return copy
    try:
        image = load_image(photo)
    except UnreadableImage:
        return photo
    height = max(image.height - BANNER_ROWS, 1)
    content = _jpeg_of_height(photo.read_bytes(), height)
    if content is None:
        image.crop((0, 0, image.width, height)).save(file := io.BytesIO(), "PNG")
        content = file.getvalue()
    write(copy, content)
    return copy


def _jpeg_of_height(content: bytes, height: int) -> bytes | None:
    """A decoder stops at the height in the header, so to lower it cuts without loss."""
    at = 2
    while content.startswith(b"\xff\xd8") and content[at : at + 1] == b"\xff":
        marker, size = struct.unpack_from(">BH", content, at + 1)
        if marker in _JPEG_FRAME_MARKERS:
            return content[: at + 5] + struct.pack(">H", height) + content[at + 7 :]
        at += 2 + size
    return None
