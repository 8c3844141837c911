"""The one thumbnail grid. It selects and drags images by ref, never by row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil

from PySide6.QtCore import QEvent, QItemSelection, QPoint, QRect, Qt, QTimer
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QRegion,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QListView, QToolTip

from helagui.core.images.loading import describe_place
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import on_key, plain_tooltip
from helagui.gui.widgets.drops import start_drag
from helagui.gui.widgets.grid_rows import Command, RefModel, WatchedSelectionModel
from helagui.gui.widgets.theme import theme
from helagui.gui.widgets.tiles import Mark, TileDelegate, wrapped

FIRST_MOVES = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home)
MOST_LINES, TALLEST = 3, (1 << 24) - 1
MANY = 1000
"""Qt is slow to hold more scattered rows than this, so it is then told only of those in sight."""


class Grid(QListView):
    def __init__(
        self,
        selection: Selection,
        thumbnails: Thumbnails,
        name: str,
        side: int = 72,
        mark: Callable[[str], Mark] = lambda _: Mark(),
        captions: bool = False,
        most_rows: int = 0,
    ) -> None:
        """With `most_rows`, it is only as tall as its images, and scrolls past that many rows."""
        super().__init__()
        self.selection, self.thumbnails = selection, thumbnails
        self.mark, self.most_rows = mark, most_rows
        self.when_empty = ""
        """What it says while it has no images."""
        self._following = self._only_in_sight = False
        self._model = RefModel(self)
        self._tiles = TileDelegate(self._model, thumbnails, lambda ref: self.mark(ref), captions)
        self.setModel(self._model)
        self.setSelectionModel(WatchedSelectionModel(self._model, self._before_selecting))
        self.setItemDelegate(self._tiles)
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
        self.verticalScrollBar().valueChanged.connect(self._follow_in_sight)
        self.doubleClicked.connect(self._enlarge)
        on_key(self, "Space", self._enlarge)
        selection.changed.connect(self._follow)
        thumbnails.loaded.connect(self.redraw)

    @property
    def refs(self) -> Sequence[str]:
        return self._model.refs

    @property
    def side(self) -> int:
        return self._tiles.side

    def set_side(self, side: int, lines: int | None = None) -> None:
        """`lines` is how many a caption may take."""
        lines = self._tiles.lines if lines is None else lines
        if (side, lines) == (self._tiles.side, self._tiles.lines):
            return
        self._tiles.side, self._tiles.lines = side, lines
        self.setGridSize(self._tiles.size)
        self.verticalScrollBar().setSingleStep(side // 3)
        if not self.most_rows:
            self.setMinimumHeight(0)
            self.setMaximumHeight(TALLEST)
        self._fit_height()
        self._follow_in_sight()
        self.keep_current_in_sight()

    def lines_for(self, captions: Iterable[str], side: int) -> int:
        """How many lines the longest needs, with a confidence after it."""
        metrics = self.fontMetrics()
        longest = sorted(captions, key=len)[-10:]
        lines = (len(wrapped(text, metrics, side, "99%", MOST_LINES)) for text in longest)
        return max(lines, default=1)

    def keep_current_in_sight(self) -> None:
        """Once the grid has been laid out again."""
        if self.current_row is not None:
            QTimer.singleShot(0, self, lambda: self.scrollTo(self.currentIndex()))

    def page(self) -> range:
        """The rows whose tiles are wholly in sight."""
        sight = self.viewport().rect().adjusted(0, -2, 0, 2)
        rows = [row for row in self._rows_in_sight() if row < len(self.refs)]
        whole = [row for row in rows if sight.contains(self.visualRect(self._model.index(row)))]
        return range(whole[0], whole[-1] + 1) if whole else range(0)

    def scroll_row_to_top(self, row: int) -> None:
        self.scrollTo(self._model.index(row), QListView.ScrollHint.PositionAtTop)

    def show_images(self, refs: Sequence[str]) -> None:
        """`refs` is kept and not copied, so do not change it afterwards.

        It may be lazy, if it answers `index`, `in`, slices and `==` quickly by itself.
        """
        if refs is not self.refs and refs != self.refs:
            with self._unpublished():
                self.selectionModel().clear()
                self._only_in_sight = False
                self._model.set_refs(refs)
            self._fit_height()
            self._follow(None)
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    @property
    def current_row(self) -> int | None:
        """Where the keyboard is, if anything is highlighted."""
        if not self.selectionModel().hasSelection():
            return None
        return max(self.currentIndex().row(), 0)

    def select_row(self, row: int) -> None:
        """Highlight it alone and scroll to it, even while Ctrl or Shift is held."""
        self.selectionModel().setCurrentIndex(self._model.index(row), Command.ClearAndSelect)

    def selected(self) -> Sequence[str]:
        """The refs that are highlighted in this grid."""
        refs = self.refs
        if self._only_in_sight:
            return [refs[row] for row in self._model.rows_of(self.selection)]
        spans = [(r.top(), r.bottom() + 1) for r in self.selectionModel().selection().toList()]
        if spans == [(0, len(refs))]:
            return refs
        if len(spans) == 1:
            return refs[slice(*spans[0])]
        return [ref for start, stop in spans for ref in refs[start:stop]]

    def tooltip(self, row: int) -> str:
        ref = self.refs[row]
        mark = self.mark(ref)
        lines = (describe_place(ref), f"{mark.caption or mark.label} {mark.figure}", mark.note)
        return plain_tooltip("\n".join(line for line in lines if line.strip()))

    def selectAll(self) -> None:
        if self.refs:
            self._highlight(self._model.every_row())
            self._publish()

    def setSelection(self, rect: QRect, command: Command) -> None:
        """With Shift, `rect` runs from one tile to another, and Qt would visit all in between."""
        ends = self.indexAt(rect.topLeft()), self.indexAt(rect.bottomRight())
        if self.state() == QListView.State.DragSelectingState or min(e.row() for e in ends) < 0:
            super().setSelection(rect, command)
        else:
            first, last = sorted(ends, key=lambda end: end.row())
            self.selectionModel().select(QItemSelection(first, last), command)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        """What to repaint. Qt would work out where every selected row is."""
        return QRegion(self.viewport().rect())

    def startDrag(self, actions: Qt.DropAction) -> None:
        if refs := self.selected():
            start_drag(self, refs, self.thumbnails.get(refs[0]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """With nothing highlighted, Qt would skip the first image, or not move at all."""
        if self.refs and self.current_row is None and event.key() in FIRST_MOVES:
            page, row = self.page(), self.currentIndex().row()
            start = row if row in page else page.start
            self.select_row(0 if event.key() == Qt.Key.Key_Home else start)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Typing would otherwise jump by file path."""
        self.selection.typed.emit(search)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        index = self.indexAt(event.pos())
        text = self.tooltip(index.row()) if index.isValid() else ""
        QToolTip.showText(event.globalPos(), text, self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        room = self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            if not self.refs:
                painter.setPen(theme()["muted"])
                painter.drawText(room, Qt.AlignmentFlag.AlignCenter, self.when_empty)
            elif self.most_rows and self.hasFocus() and self.current_row is None:
                painter.setPen(theme()["accent"])  # Nothing else shows that it has the keys.
                painter.drawRect(room.adjusted(0, 0, -1, -1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def updateGeometries(self) -> None:
        """Qt calls this after each layout."""
        super().updateGeometries()
        self._follow_in_sight()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow(None)

    def _fit_height(self) -> None:
        if self.most_rows:
            across = max(1, (self.width() - 12) // self.gridSize().width())
            rows = min(self.most_rows, max(1, ceil(len(self.refs) / across)))
            self.setFixedHeight(rows * self.gridSize().height() + 2)

    def _enlarge(self) -> None:
        if refs := self.selected():
            self.selection.enlarge(refs[0])

    def _publish(self) -> None:
        if not self._following:
            self._only_in_sight = False
            self.selection.select(self.selected(), self)

    def _follow(self, origin: object) -> None:
        """Highlight what is selected in other views."""
        if origin is self:
            return
        refs, wanted, model = self.refs, self.selection.refs, self._model
        self._only_in_sight = False
        if not (self.isVisible() and refs and wanted):
            self._highlight(QItemSelection())
        elif wanted is refs:
            self._highlight(model.every_row())
        elif min(len(refs), len(wanted)) > MANY:
            self._only_in_sight = True
            self._follow_in_sight()
        else:
            self._highlight(model.ranges(model.rows_of(self.selection)))
        if ranges := self.selectionModel().selection().toList():
            first = model.index(ranges[0].top())
            self.selectionModel().setCurrentIndex(first, Command.NoUpdate)

    def _follow_in_sight(self) -> None:
        if self._only_in_sight:
            rows = self._model.rows_among(self._rows_in_sight(), self.selection.members)
            self._highlight(self._model.ranges(rows))

    def _rows_in_sight(self) -> range:
        tile = self.gridSize()
        first = max(self.indexAt(QPoint(tile.width() // 2, 0)).row(), 0)
        lines = self.viewport().height() // tile.height() + 2
        return range(first, first + lines * max(1, self.viewport().width() // tile.width()))

    def _before_selecting(self, command: Command) -> None:
        """A click or a key also bears on the selected rows that Qt has not been told of."""
        if self._following or not self._only_in_sight:
            return
        if command & (Command.Clear | Command.Current):
            self.selection.clear()
        elif command & (Command.Select | Command.Deselect | Command.Toggle):
            self._only_in_sight = False
            self._highlight(self._model.ranges(self._model.rows_of(self.selection)))

    def _highlight(self, ranges: QItemSelection) -> None:
        with self._unpublished():
            self.clearSelection()  # Or Qt would compare every old range with every new one.
            self.selectionModel().select(ranges, Command.Select)

    @contextmanager
    def _unpublished(self) -> Iterator[None]:
        before, self._following = self._following, True
        try:
            yield
        finally:
            self._following = before
