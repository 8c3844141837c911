"""How one thumbnail is drawn, with its colour, caption and badge."""

import re
from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import Index
from helagui.gui.widgets.grid_rows import RefModel
from helagui.gui.widgets.theme import theme

GAP, CAPTION, FURTHER_LINE = 4, 17, 14
TICK, CONFIRMED = "✓", "✓✓"


class Mark(NamedTuple):
    """What is drawn on and under a thumbnail."""

    label: str = ""
    """A class, whose colour underlines it."""
    caption: str = ""
    figure: str = ""
    """Follows the caption, and is never cut short."""
    badge: str = ""
    """A sign in the corner: ticks are quiet, and any other is a warning."""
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


def wrapped(text: str, metrics: QFontMetrics, width: int, figure: str, most: int) -> list[str]:
    """At most so many lines, with room on the last for `figure`. Only that one is cut short."""
    room, lines = width - (metrics.horizontalAdvance(f" {figure}") if figure else 0), list[str]()
    while len(lines) < most - 1 and metrics.horizontalAdvance(text) > room:
        end = max(_fitting(text, metrics, width), 1)
        if end < len(text) and (words := re.match(r".{4,}[ _./-]", text[:end])):
            end = words.end()
        lines.append(text[:end])
        text = text[end:].lstrip()
    return [*lines, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)]


def _fitting(text: str, metrics: QFontMetrics, width: int) -> int:
    """How many of its letters fit."""
    ends = range(1, len(text) + 1)
    return bisect(ends, width, key=lambda end: metrics.horizontalAdvance(text[:end]))


class TileDelegate(QStyledItemDelegate):
    def __init__(
        self, model: RefModel, thumbnails: Thumbnails, mark: Callable[[str], Mark], captions: bool
    ) -> None:
        super().__init__(model)
        self.model = model
        self.thumbnails, self.mark = thumbnails, mark
        self.lines = 1 if captions else 0
        """Of the caption."""
        self.side = 0
        """Of the picture, in pixels."""

    @property
    def size(self) -> QSize:
        caption = CAPTION + FURTHER_LINE * (self.lines - 1) if self.lines else 0
        return QSize(self.side + GAP, self.side + GAP + caption)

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
        if self.lines:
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
        painter.setPen(theme()["text"])
        texts = wrapped(mark.caption, metrics, line.width(), mark.figure, self.lines)
        for number, text in enumerate(texts):
            painter.drawText(line.translated(0, number * FURTHER_LINE), middle, text)
        line.translate(0, (len(texts) - 1) * FURTHER_LINE)
        painter.setPen(theme()["muted"])
        painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, mark.figure)

    def _badge(self, painter: QPainter, place: QRect, sign: str) -> None:
        size = 15
        width = size + 8 * (len(sign) - 1)
        spot = QRect(place.right() - width - 1, place.y() + 2, width, size)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(0, 0, 0, 150) if sign in (TICK, CONFIRMED) else QColor("#d12c2c"))
        painter.drawRoundedRect(spot, size / 2, size / 2)
        font = painter.font()
        font.setPixelSize(size - 3)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor("white"))
        painter.drawText(spot, Qt.AlignmentFlag.AlignCenter, sign)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
