"""The one thumbnail grid. It selects and drags images by ref, never by row."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QSize, QStringListModel, Qt
from PySide6.QtGui import QHelpEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QListView, QToolTip

from helagui.core.images.loading import describe_place
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import on_key, plain_tooltip
from helagui.gui.widgets.drops import start_drag
from helagui.gui.widgets.tiles import CAPTION, GAP, Mark, Tile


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
        self.mark, self.captions, self.most_rows = mark, captions, most_rows
        self.refs: Sequence[str] = []
        self._model = QStringListModel(self)  # In C++, so that laying out 100,000 rows is quick.
        self._syncing = False
        self.setModel(self._model)
        self.setItemDelegate(Tile(self))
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
        selection.changed.connect(self._follow)
        thumbnails.loaded.connect(self.redraw)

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

    @property
    def current_row(self) -> int | None:
        """Where the keyboard is, if anything is highlighted."""
        return self.currentIndex().row() if self.selectionModel().hasSelection() else None

    def select_row(self, row: int) -> None:
        """Highlight it alone and scroll to it, as a click does."""
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(self._model.index(row), flag)

    def selected(self) -> Sequence[str]:
        """The refs that are highlighted in this grid."""
        ranges = self.selectionModel().selection().toList()
        return [ref for part in ranges for ref in self.refs[part.top() : part.bottom() + 1]]

    def startDrag(self, actions: Qt.DropAction) -> None:
        if refs := self.selected():
            start_drag(self, refs, self.thumbnails.get(refs[0]))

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
        return plain_tooltip("\n".join(line for line in lines if line.strip()))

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
            self.selection.enlarge(refs[0])

    def _publish(self) -> None:
        if not self._syncing:
            self.selection.select(self.selected(), self)

    def _follow(self, origin: object) -> None:
        if origin is self or not self.isVisible():
            return
        wanted = set(self.selection.refs)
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
