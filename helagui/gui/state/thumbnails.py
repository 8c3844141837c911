"""Thumbnails for every view, loaded in the background, the most recently painted first."""

import time
from collections import OrderedDict
from collections.abc import Iterable

import numpy as np
from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from helagui.core.base.progress import batches
from helagui.core.images.thumbnails import thumbnails
from helagui.gui.state.workers import Worker

KEPT, WANTED = 2000, 400
TURN_SECONDS = 0.05


def to_qimage(image: Image.Image | np.ndarray) -> QImage:
    """From RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(image)
    height, width, channels = pixels.shape
    layout = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.data, width, height, width * channels, layout).copy()


class Thumbnails(QObject):
    loaded = Signal()
    settled = Signal()
    """Everything that was wanted has loaded."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pictures: OrderedDict[str, QPixmap] = OrderedDict()
        self._asked: list[str] = []
        self._wanted: list[str] = []
        self._loading = False
        self._worker = Worker(self, torch=False)
        self._after_painting = QTimer(self, singleShot=True, interval=0)
        self._after_painting.timeout.connect(self._load)

    def get(self, ref: str) -> QPixmap | None:
        """None until it has loaded, and a null pixmap if it cannot be read."""
        if ref in self._pictures:
            self._pictures.move_to_end(ref)
            return self._pictures[ref]
        self._asked.append(ref)
        self._after_painting.start()
        return None

    def forget(self, refs: Iterable[str]) -> None:
        """Their files have changed."""
        for ref in refs:
            self._pictures.pop(ref, None)
        self.loaded.emit()

    def _load(self) -> None:
        refs = dict.fromkeys(self._asked + self._wanted)
        self._asked = []
        self._wanted = wanted = [ref for ref in refs if ref not in self._pictures][:WANTED]
        if not wanted:
            self.settled.emit()
        elif not self._loading:
            self._loading = True
            self._worker.enqueue(lambda: _first_of(wanted), self._keep)

    def _keep(self, images: dict[str, QImage]) -> None:
        self._pictures.update({ref: QPixmap.fromImage(image) for ref, image in images.items()})
        while len(self._pictures) > KEPT:
            self._pictures.popitem(last=False)
        self._loading = False
        self.loaded.emit()
        self._load()


def _first_of(refs: list[str]) -> dict[str, QImage]:
    """As many as load in a moment, after which the view may have scrolled on."""
    images, due = {}, time.monotonic() + TURN_SECONDS
    for batch in batches(refs, 8):
        for ref, image in thumbnails(batch).items():
            images[ref] = to_qimage(image) if image else QImage()
        if time.monotonic() > due:
            break
    return images
