"""Thumbnails for every view, loaded in the background, the most recently painted first."""

import time
from collections import OrderedDict
from collections.abc import Container, Iterable
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from helagui.core.base.progress import batches
from helagui.core.images.preparation import Preparation
from helagui.core.images.thumbnails import AS_LOADED, thumbnails, visible_image
from helagui.gui.state.workers import Worker

KEPT, WANTED = 2000, 400
TURN_SECONDS = 0.05


def to_qimage(image: Image.Image | np.ndarray) -> QImage:
    """From RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(image)
    height, width, channels = pixels.shape
    layout = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.data, width, height, width * channels, layout).copy()


class Looks(NamedTuple):
    """The scale and colours in which images are shown."""

    usual: Preparation = AS_LOADED
    of_data: Preparation = AS_LOADED
    data_refs: Container[str] = ()

    def of(self, ref: str) -> Preparation:
        return self.of_data if ref in self.data_refs else self.usual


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
        self._looks = Looks()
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

    def show_as(self, looks: Looks) -> None:
        before, self._looks = self._looks, looks
        if stale := [ref for ref in self._pictures if before.of(ref) != looks.of(ref)]:
            self.forget(stale)

    def large(self, ref: str, at_least: int) -> QImage:
        """The image as its thumbnail shows it, in more detail. This is slow: use a worker."""
        return to_qimage(visible_image(ref, at_least, self._looks.of(ref)))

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
            looks = self._looks
            self._worker.enqueue(lambda: _first_of(wanted, looks), partial(self._keep, looks))

    def _keep(self, looks: Looks, images: dict[str, QImage]) -> None:
        images = {
            ref: image for ref, image in images.items() if looks.of(ref) == self._looks.of(ref)
        }
        self._pictures.update({ref: QPixmap.fromImage(image) for ref, image in images.items()})
        while len(self._pictures) > KEPT:
            self._pictures.popitem(last=False)
        self._loading = False
        self.loaded.emit()
        self._load()


def _first_of(refs: list[str], looks: Looks) -> dict[str, QImage]:
    """As many as load in a moment, after which the view may have scrolled on."""
    images, due = {}, time.monotonic() + TURN_SECONDS
    for batch in batches(refs, 8):
        for preparation, alike in groupby(batch, looks.of):
            for ref, image in thumbnails(list(alike), preparation).items():
                images[ref] = to_qimage(image) if image else QImage()
        if time.monotonic() > due:
            break
    return images
