"""A picture with a heat map over it, and bars for class probabilities."""

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from helagui.core.images.heat import heat_colours
from helagui.gui.state.thumbnails import Thumbnails, to_qimage
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.theme import faded, theme
from helagui.gui.widgets.tiles import draw_picture

LINE = 19


def percent(share: float) -> str:
    """No classifier is ever certain, so it never rounds up to that."""
    return f"{min(share, 0.99):.0%}"


def unlikeness(score: float) -> str:
    """Some encoders put all images close together, and then two decimals are too few."""
    return f"{score:.4f}" if 0.00005 < score < 0.05 else f"{score:.2f}"


def heat_overlay(heat: np.ndarray, stretch: bool = True) -> QPixmap:
    """Unless it is stretched to the whole range of colours, `heat` lies in [0, 1]."""
    if stretch:
        heat = (heat - heat.min()) / (np.ptp(heat) or 1)
    return QPixmap.fromImage(to_qimage(heat_colours(heat)))


class Picture(QWidget):
    """The whole of an image, or some pixels in its place."""

    def __init__(self, thumbnails: Thumbnails, name: str, detail: int = 0) -> None:
        """`detail` is the pixels a side that it needs, if the thumbnail has too few."""
        super().__init__()
        self.thumbnails = thumbnails
        self._loader = Worker(self, torch=False) if detail else None
        self._detail = detail
        self._large: QPixmap | None = None
        self.ref = self.caption = ""
        self.overlay: QPixmap | None = None
        self.setAccessibleName(name)
        self.setMinimumSize(40, 40)
        thumbnails.loaded.connect(self.update)

    def show_image(self, ref: str, overlay: QPixmap | None = None) -> None:
        before, self.ref, self.overlay = self.ref, ref, overlay
        if ref != before:
            self._large = None
            self._load()
        self.update()

    def set_detail(self, detail: int) -> None:
        before, self._detail = self._detail, detail
        if detail > before:
            self._load()

    def place_of(self, shape: QSize) -> QRect:
        """Where a picture of this shape is drawn."""
        place = QRect()
        place.setSize(shape.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(self.rect().center())
        return place

    def _load(self) -> None:
        ref, detail = self.ref, self._detail
        if self._loader:
            self._loader.submit(lambda: self.thumbnails.large(ref, detail), self._sharpen)

    def _sharpen(self, image: QImage) -> None:
        self._large = QPixmap.fromImage(image)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = (self._large or self.thumbnails.get(self.ref)) if self.ref else None
        shape = picture if picture and not picture.isNull() else self.overlay
        if shape is None:
            return
        place = self.place_of(shape.size())
        with QPainter(self) as painter:
            for layer in filter(None, (picture, self.overlay)):
                draw_picture(painter, place, layer, crop=False)
            if self.caption:
                line = QRect(place.x(), place.bottom() - LINE + 1, place.width(), LINE)
                painter.fillRect(line, faded(theme()["surface"], 200))
                painter.setPen(theme()["text"])
                painter.drawText(line, Qt.AlignmentFlag.AlignCenter, self.caption)


class ProbabilityBars(QWidget):
    def __init__(self, most: int) -> None:
        super().__init__()
        self.most = most
        self.shares: list[tuple[str, float]] = []
        self.setAccessibleName("Class probabilities")

    def clear(self) -> None:
        """It keeps its height, for the next image's."""
        self.shares = []
        self.update()

    def show_shares(self, shares: dict[str, float]) -> None:
        self.shares = sorted(shares.items(), key=lambda pair: -pair[1])[: self.most]
        self.setAccessibleDescription(
            ", ".join(f"{name} {percent(share)}" for name, share in self.shares)
        )
        self.setFixedHeight(LINE * len(self.shares))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme()["text"])
            for number, (name, share) in enumerate(self.shares):
                line = QRect(0, number * LINE, self.width(), LINE - 2)
                painter.fillRect(line, theme()["surface"])
                bar = QRect(0, line.y(), max(3, round(share * line.width())), line.height())
                painter.fillRect(bar, faded(theme().of_class(name), 130))
                line.adjust(7, 0, -4, 0)
                text = painter.fontMetrics().elidedText(
                    name, Qt.TextElideMode.ElideRight, line.width() - 44
                )
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)
                painter.drawText(
                    line,
                    Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight,
                    percent(share),
                )
