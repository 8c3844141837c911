"""Thumbnails for every view, loaded in the background, the most recently wanted first."""

from collections import OrderedDict

import numpy as np
from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from helagui.core.data.thumbnails import thumbnails
from helagui.gui.tasks import Worker

KEPT, WANTED, AT_ONCE = 2000, 400, 12


def to_qimage(image: Image.Image | np.ndarray) -> QImage:
    """From RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(image)
    height, width, channels = pixels.shape
    layout = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.data, width, height, width * channels, layout).copy()


class Thumbnails(QObject):
    loaded = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pictures: OrderedDict[str, QPixmap] = OrderedDict()
        self._wanted: OrderedDict[str, None] = OrderedDict()
        self._loading: set[str] = set()
        self._worker = Worker(self, torch=False)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._load)

    def get(self, ref: str) -> QPixmap | None:
        """None until it has loaded, and a null pixmap if it cannot be read."""
        if ref in self._pictures:
            self._pictures.move_to_end(ref)
            return self._pictures[ref]
        if ref not in self._loading:
            self._wanted[ref] = None
            self._wanted.move_to_end(ref)
            if len(self._wanted) > WANTED:  # Long since scrolled past.
                self._wanted.popitem(last=False)
            self._soon.start()
        return None

    def _load(self) -> None:
        if self._loading or not self._wanted:
            return
        refs = [self._wanted.popitem()[0] for _ in range(min(AT_ONCE, len(self._wanted)))]
        self._loading = set(refs)

        def load() -> dict[str, QImage]:
            found = thumbnails(refs)
            return {ref: to_qimage(image) if image else QImage() for ref, image in found.items()}

        self._worker.enqueue(load, self._keep)

    def _keep(self, images: dict[str, QImage]) -> None:
        self._pictures.update({ref: QPixmap.fromImage(image) for ref, image in images.items()})
        while len(self._pictures) > KEPT:
            self._pictures.popitem(last=False)
        self._loading = set()
        self.loaded.emit()
        self._load()
