"""The one thumbnail grid. It selects and drags images by ref, never by row."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
)
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPen, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from helagui.core.data.images import describe_place
from helagui.gui.session import Session
from helagui.gui.theme import theme
from helagui.gui.widgets.basics import on_key, tip
from helagui.gui.widgets.drops import start_drag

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


class _Tile(QStyledItemDelegate):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self.grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours = self.grid, theme()
        ref = grid.refs[index.row()]
        mark = grid.mark(ref)
        picture = grid.session.thumbnails.get(ref)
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


class Grid(QListView):
    def __init__(
        self,
        session: Session,
        name: str,
        side: int = 72,
        mark: Callable[[str], Mark] = lambda _: Mark(),
        captions: bool = False,
        most_rows: int = 0,
    ) -> None:
        """With `most_rows`, it is only as tall as its images, and scrolls past that many rows."""
        super().__init__()
        self.session, self.mark, self.captions, self.most_rows = session, mark, captions, most_rows
        self.refs: Sequence[str] = []
        self._model = QStringListModel(self)  # In C++, so that laying out 100,000 rows is quick.
        self._syncing = False
        self.setModel(self._model)
        self.setItemDelegate(_Tile(self))
        self.setAccessibleName(name)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setDragDropMode(QListView.DragDropMode.DragOnly)
        self.setProperty("role", "bare" if most_rows else "")
        self.set_side(side)
        self.selectionModel().selectionChanged.connect(self._publish)
        self.doubleClicked.connect(self._enlarge)
        on_key(self, "Space", self._enlarge)
        session.selection_changed.connect(self._follow)
        session.thumbnails.loaded.connect(self.redraw)

    def set_side(self, side: int) -> None:
        self.side = side
        self.setGridSize(QSize(side + GAP, side + GAP + CAPTION * self.captions))
        self.verticalScrollBar().setSingleStep(side // 3)
        self._fit_height()

    def show_images(self, refs: Sequence[str]) -> None:
        if refs != self.refs:
            scrolled = self.verticalScrollBar().value()
            self.refs = refs
            self._model.setStringList(refs)
            self._fit_height()
            self._follow(None)
            if scrolled:
                self.doItemsLayout()
                self.verticalScrollBar().setValue(scrolled)
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    def selected(self) -> list[str]:
        ranges = self.selectionModel().selection().toList()
        return [ref for part in ranges for ref in self.refs[part.top() : part.bottom() + 1]]

    def startDrag(self, actions: Qt.DropAction) -> None:
        if refs := self.selected():
            start_drag(self, refs, self.session.thumbnails.get(refs[0]))

    def keyboardSearch(self, search: str) -> None:
        """Typing would otherwise jump by file path."""

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        index = self.indexAt(event.pos())
        QToolTip.showText(
            event.globalPos(), self.tooltip(index.row()) if index.isValid() else "", self
        )
        return True

    def tooltip(self, position: int) -> str:
        mark = self.mark(self.refs[position])
        lines = (
            describe_place(self.refs[position]),
            f"{mark.caption or mark.label} {mark.figure}",
            mark.note,
        )
        return tip("\n".join(line for line in lines if line.strip()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow(None)

    def _fit_height(self) -> None:
        if self.most_rows:
            across = max(1, (self.width() - 12) // self.gridSize().width())
            rows = min(self.most_rows, max(1, -(-len(self.refs) // across)))
            self.setFixedHeight(rows * self.gridSize().height() + 2)

    def _enlarge(self) -> None:
        if refs := self.selected():
            self.session.enlargement_wanted.emit(refs[0])

    def _publish(self) -> None:
        if not self._syncing:
            self.session.select(self.selected(), self)

    def _follow(self, origin: object) -> None:
        if origin is self or not self.isVisible():
            return
        wanted = set(self.session.selection)
        selection = QItemSelection()
        rows = [row for row, ref in enumerate(self.refs) if ref in wanted] if wanted else []
        starts = [row for at, row in enumerate(rows) if at == 0 or rows[at - 1] != row - 1]
        stops = [row for at, row in enumerate(rows, 1) if at == len(rows) or rows[at] != row + 1]
        for start, stop in zip(starts, stops, strict=True):
            selection.select(self._model.index(start), self._model.index(stop))
        self._syncing = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if rows:
            current = self._model.index(rows[0])
            self.selectionModel().setCurrentIndex(
                current, QItemSelectionModel.SelectionFlag.NoUpdate
            )
        self._syncing = False
