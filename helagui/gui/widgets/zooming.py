"""A picture that can be looked into."""

from functools import partial

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QShortcut, QWheelEvent
from PySide6.QtWidgets import QWidget

from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import on_key
from helagui.gui.widgets.pictures import Picture
from helagui.gui.widgets.theme import faded, theme

STEP, MOST = 1.5, 16.0
WHOLE_DETAIL, ZOOMED_DETAIL = 1000, 3000
MIDDLE = (0.5, 0.5)
ZOOM_KEYS = {"+": STEP, "=": STEP, "-": 1 / STEP}
ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}


class ZoomingPicture(Picture):
    """The zoom stays from one image to the next, as those of a pile are mostly framed alike."""

    def __init__(self, thumbnails: Thumbnails, name: str) -> None:
        super().__init__(thumbnails, name, WHOLE_DETAIL)
        self.zoom = 1.0
        self._focus = QPointF(*MIDDLE)
        """The spot that is in the middle of the widget, as shares of the image's sides."""
        self._shape = QSize(1, 1)
        self._grip = QPointF()

    def listen_to(self, widget: QWidget) -> list[QShortcut]:
        """While the focus is in `widget`, + and - zoom, and Shift with an arrow moves about."""
        actions = {key: partial(self.zoom_by, factor) for key, factor in ZOOM_KEYS.items()}
        for key, way in ARROWS.items():
            actions[f"Shift+{key}"] = partial(self.move_by, QPointF(*way) * -80)
        return [on_key(widget, key, action) for key, action in actions.items()]

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """What is at `about` stays there."""
        before, self.zoom = self.zoom, min(max(self.zoom * factor, 1), MOST)
        offset = about - QRectF(self.rect()).center() if about else QPointF()
        self.move_by(offset * (1 - self.zoom / before))
        self.set_detail(ZOOMED_DETAIL if self.zoom > 1 else WHOLE_DETAIL)
        self.setCursor(
            Qt.CursorShape.OpenHandCursor if self.zoom > 1 else Qt.CursorShape.ArrowCursor
        )

    def move_by(self, pixels: QPointF) -> None:
        size = self.place_of(self._shape).size()
        self._focus -= QPointF(pixels.x() / size.width(), pixels.y() / size.height())
        self.update()

    def place_of(self, shape: QSize) -> QRect:
        self._shape = shape
        size = (super().place_of(shape).size() * self.zoom).expandedTo(QSize(1, 1))
        x = _within(self._focus.x(), self.width() / size.width())
        y = _within(self._focus.y(), self.height() / size.height())
        self._focus = QPointF(x, y)
        corner = QRectF(self.rect()).center() - QPointF(x * size.width(), y * size.height())
        return QRect(corner.toPoint(), size)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.zoom > 1:
            with QPainter(self) as painter:
                corner = (self.place_of(self._shape) & self.rect()).topLeft()
                painter.fillRect(
                    spot := QRect(corner, QSize(44, 20)), faded(theme()["surface"], 200)
                )
                painter.setPen(theme()["text"])
                painter.drawText(spot, Qt.AlignmentFlag.AlignCenter, f"{self.zoom:.1f}×")

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(STEP ** (event.angleDelta().y() / 240), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_by(1 / MOST if self.zoom > 1 else STEP**2, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.move_by(event.position() - self._grip)
        self._grip = event.position()


def _within(focus: float, share_in_sight: float) -> float:
    """So that the image's edge never comes further in than the widget's."""
    half = min(share_in_sight, 1) / 2
    return min(max(focus, half), 1 - half)
