"""A picture with a heat map over it, and bars for class probabilities."""

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from helagui.gui.session import Session
from helagui.gui.theme import theme
from helagui.gui.widgets.grid import draw_picture
from helagui.gui.widgets.plots import faded
from helagui.gui.widgets.thumbnails import to_qimage

LINE = 19


def heat_overlay(heat: np.ndarray) -> QPixmap:
    """Low values dim the picture, and the highest tint it yellow."""
    heat = (heat - heat.min()) / (np.ptp(heat) or 1)
    channels = ((20, 120, 255), (10, 60, 225), (70, 90, 40), (205, 70, 95))
    rgba = np.stack([np.interp(heat, (0.15, 0.6, 1), stops) for stops in channels], axis=-1)
    return QPixmap.fromImage(to_qimage(rgba.astype(np.uint8)))


class Picture(QWidget):
    """The whole of an image, or some pixels in its place."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self.session = session
        self.ref = ""
        self.overlay: QPixmap | None = None
        self.setAccessibleName(name)
        self.setMinimumSize(40, 40)
        session.thumbnails.loaded.connect(self.update)

    def show_image(self, ref: str, overlay: QPixmap | None = None) -> None:
        self.ref, self.overlay = ref, overlay
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = self.session.thumbnails.get(self.ref) if self.ref else None
        shape = picture if picture and not picture.isNull() else self.overlay
        if shape is None:
            return
        place = QRect()
        place.setSize(shape.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            for layer in filter(None, (picture, self.overlay)):
                draw_picture(painter, place, layer, crop=False)


class Bars(QWidget):
    def __init__(self, most: int) -> None:
        super().__init__()
        self.most = most
        self.shares: list[tuple[str, float]] = []
        self.setAccessibleName("Class probabilities")

    def show_shares(self, shares: dict[str, float]) -> None:
        self.shares = sorted(shares.items(), key=lambda pair: -pair[1])[: self.most]
        self.setAccessibleDescription(
            ", ".join(f"{name} {share:.0%}" for name, share in self.shares)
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
                    f"{share:.0%}",
                )
