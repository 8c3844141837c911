"""How one thumbnail is drawn, with its colour, caption and badge."""

from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from helagui.gui.widgets.theme import theme

if TYPE_CHECKING:
    from helagui.gui.widgets.grid import Grid

GAP, CAPTION = 4, 17
Index = QModelIndex | QPersistentModelIndex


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


class Tile(QStyledItemDelegate):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self.grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours = self.grid, theme()
        ref = grid.refs[index.row()]
        mark = grid.mark(ref)
        picture = grid.thumbnails.get(ref)
        place = QRect(option.rect.x() + GAP // 2, option.rect.y() + GAP // 2, grid.side, grid.side)
        painter.save()
        draw_picture(painter, place, picture)
        if mark.label:
            painter.fillRect(place.adjusted(0, grid.side - 4, 0, 0), colours.of_class(mark.label))
        if grid.captions:
            line = QRect(place.x(), place.bottom() + 1, grid.side, CAPTION)
            metrics = painter.fontMetrics()
            room = grid.side - metrics.horizontalAdvance(mark.figure + " " * bool(mark.figure))
            painter.setPen(colours["text"])
            text = metrics.elidedText(mark.caption, Qt.TextElideMode.ElideMiddle, room)
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)
            painter.setPen(colours["muted"])
            painter.drawText(
                line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, mark.figure
            )
        if badge := "!" if picture is not None and picture.isNull() else mark.badge:
            self._badge(painter, place, badge)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for name, inset in (("accent", 0), ("surface", 2)):
                painter.setPen(QPen(colours[name], 3 - inset))
                painter.drawRect(place.adjusted(inset, inset, -1 - inset, -1 - inset))
        painter.restore()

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
