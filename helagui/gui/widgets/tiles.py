"""How one thumbnail is drawn, with its colour, caption and badge."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import Index
from helagui.gui.widgets.grid_rows import RefModel
from helagui.gui.widgets.theme import theme

GAP, CAPTION = 4, 17


class Mark(NamedTuple):
    """What is drawn on and under a thumbnail."""

    label: str = ""
    """A class, whose colour underlines it."""
    caption: str = ""
    figure: str = ""
    """Follows the caption, and is never cut short."""
    badge: str = ""
    """A sign in the corner: ✓ is quiet, and any other is a warning."""
    note: str = ""
    """For the tooltip."""


def draw_picture(
    painter: QPainter, place: QRect, picture: QPixmap | None, crop: bool = True
) -> None:
    if picture is None or picture.isNull():
        painter.fillRect(place, theme()["line"])
        return
    source = picture.rect()
    if crop:
        side = min(source.width(), source.height())
        source = QRect((source.width() - side) // 2, (source.height() - side) // 2, side, side)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawPixmap(place, picture, source)


class TileDelegate(QStyledItemDelegate):
    def __init__(
        self, model: RefModel, thumbnails: Thumbnails, mark: Callable[[str], Mark], captions: bool
    ) -> None:
        super().__init__(model)
        self.model = model
        self.thumbnails, self.mark, self.captions = thumbnails, mark, captions
        self.side = 0
        """Of the picture, in pixels."""

    @property
    def size(self) -> QSize:
        return QSize(self.side + GAP, self.side + GAP + (CAPTION if self.captions else 0))

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        ref, colours = self.model.refs[index.row()], theme()
        mark, picture = self.mark(ref), self.thumbnails.get(ref)
        place = QRect(option.rect.x() + GAP // 2, option.rect.y() + GAP // 2, self.side, self.side)
        painter.save()
        draw_picture(painter, place, picture)
        if mark.label:
            painter.fillRect(place.adjusted(0, self.side - 4, 0, 0), colours.of_class(mark.label))
        if self.captions:
            self._caption(painter, QRect(place.x(), place.bottom() + 1, self.side, CAPTION), mark)
        unreadable = picture is not None and picture.isNull()
        if unreadable or mark.badge:
            self._badge(painter, place, "!" if unreadable else mark.badge)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for name, inset in (("accent", 0), ("surface", 2)):
                painter.setPen(QPen(colours[name], 3 - inset))
                painter.drawRect(place.adjusted(inset, inset, -1 - inset, -1 - inset))
        painter.restore()

    def _caption(self, painter: QPainter, line: QRect, mark: Mark) -> None:
        metrics, middle = painter.fontMetrics(), Qt.AlignmentFlag.AlignVCenter
        taken = metrics.horizontalAdvance(f" {mark.figure}") if mark.figure else 0
        text = metrics.elidedText(mark.caption, Qt.TextElideMode.ElideMiddle, line.width() - taken)
        painter.setPen(theme()["text"])
        painter.drawText(line, middle, text)
        painter.setPen(theme()["muted"])
        painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, mark.figure)

    def _badge(self, painter: QPainter, place: QRect, sign: str) -> None:
        size = 12 if sign == "✓" else 15
        spot = QRect(place.right() - size, place.y() + 1, size, size)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(0, 0, 0, 120) if sign == "✓" else QColor("#d12c2c"))
        painter.drawEllipse(spot)
        font = painter.font()
        font.setPixelSize(size - 3)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        painter.drawText(spot, Qt.AlignmentFlag.AlignCenter, sign)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
