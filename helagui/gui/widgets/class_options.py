"""The classes that an image may be in, each with its key, its probability and some examples."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import breakable
from helagui.gui.widgets.pictures import percent
from helagui.gui.widgets.theme import faded, ink_on, theme
from helagui.gui.widgets.tiles import draw_picture

GAP, PAD, KEY, FIGURE, ACROSS = 3, 4, 18, 38, 5
WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter


class Option(NamedTuple):
    name: str
    """'' for none of the classes."""
    number: int
    share: float | None = None
    examples: Sequence[str] = ()

    @property
    def title(self) -> str:
        return self.name or "None of these"


class ClassOptions(QWidget):
    """Names are never cut short. The first rows show their examples, as far as there is room."""

    taken = Signal(str)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.thumbnails = thumbnails
        self.options: list[Option] = []
        self.current = 0
        self.setAccessibleName("Likeliest classes")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        thumbnails.loaded.connect(self.update)

    def offer(self, options: list[Option], highlighted: str = "") -> None:
        names = [option.name for option in options]
        self.options = options
        self.current = names.index(highlighted) if highlighted in names else 0
        self.setAccessibleDescription(", ".join(f"{o.number} {o.title}" for o in options))
        self.update()

    def show_shares(self, shares: Mapping[str, float]) -> None:
        """The rows, their keys and the highlight stay as they are."""
        self.options = [option._replace(share=shares.get(option.name)) for option in self.options]
        self.update()

    def step(self, rows: int) -> None:
        if self.options:
            self.current = (self.current + rows) % len(self.options)
            self.update()

    def take_current(self) -> None:
        if self.options:
            self.taken.emit(self.options[self.current].name)

    def places(self) -> list[QRect]:
        """Of the rows. Where they do not all fit, the highlighted one is in sight."""
        heights = [self._heading_height(option) for option in self.options]
        spare, strip = self.height() - sum(heights) - GAP * len(heights), self._side + PAD
        for row in dict.fromkeys([0, self.current, *range(len(heights))]) if heights else ():
            if self.options[row].examples and (spare >= strip or row < 2):
                heights[row] += strip
                spare -= strip
        top = min(0, self.height() - sum(heights[: self.current + 1]) - GAP * self.current)
        places = []
        for height in heights:
            places.append(QRect(0, top, self.width(), height))
            top += height + GAP
        return places

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        for option, place in zip(self.options, self.places(), strict=True):
            is_left = event.button() == Qt.MouseButton.LeftButton
            if is_left and place.contains(event.position().toPoint()):
                self.taken.emit(option.name)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, (option, place) in enumerate(zip(self.options, self.places(), strict=True)):
                self._paint_row(painter, option, place, row == self.current)

    @property
    def _side(self) -> int:
        return (self.width() - PAD) // ACROSS - PAD

    def _heading_height(self, option: Option) -> int:
        room = QRect(0, 0, self.width() - KEY - FIGURE - 4 * PAD, 0)
        text = self.fontMetrics().boundingRect(room, WRAPPED, breakable(option.title))
        return max(text.height(), KEY) + 2 * PAD

    def _paint_row(self, painter: QPainter, option: Option, place: QRect, current: bool) -> None:
        colours, colour = theme(), theme().of_class(option.name)
        heading = QRect(place.x(), place.y(), place.width(), self._heading_height(option))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colours["surface"])
        painter.drawRoundedRect(place, 6, 6)
        if option.share:
            painter.setBrush(faded(colour, 70))
            bar = heading.adjusted(0, 0, -round((1 - option.share) * heading.width()), -2)
            painter.drawRoundedRect(bar, 6, 6)
        key = QRect(PAD + 1, heading.center().y() - KEY // 2, KEY, KEY)
        painter.setBrush(colour)
        painter.drawRoundedRect(key, 4, 4)
        painter.setPen(ink_on(colour))
        painter.drawText(key, Qt.AlignmentFlag.AlignCenter, str(option.number))
        painter.setPen(colours["text"])
        words = heading.adjusted(KEY + 3 * PAD, 0, -FIGURE - PAD, 0)
        painter.drawText(words, WRAPPED, breakable(option.title))
        if option.share is not None:
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(heading.adjusted(0, 0, -2 * PAD, 0), right, percent(option.share))
        if place.height() > heading.height():
            for number, ref in enumerate(option.examples[:ACROSS]):
                left = PAD + number * (self._side + PAD)
                spot = QRect(left, heading.bottom(), self._side, self._side)
                draw_picture(painter, spot, self.thumbnails.get(ref))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(colours["accent"], 2) if current else QPen(colours["line"], 1))
        painter.drawRoundedRect(place.toRectF().adjusted(1, 1, -1, -1), 6, 6)
