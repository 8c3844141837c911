"""The rows of a grid: a model that holds no copy of its refs, and where selected refs are in it."""

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import compress, count, groupby
from typing import Any

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QObject, QStringListModel, Qt

from helagui.gui.state.selection import Selection
from helagui.gui.widgets.basics import Index

Command = QItemSelectionModel.SelectionFlag


class RefModel(QStringListModel):
    """Its own strings are blank, and only count the rows.

    A view's layout asks for the count once a row, which is quick only when C++ answers.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.refs: Sequence[str] = []

    def set_refs(self, refs: Sequence[str]) -> None:
        more = len(refs) - self.rowCount()
        if more < 0:
            self.removeRows(len(refs), -more)
        self.refs = refs
        if more > 0:
            self.insertRows(0, more)  # Anywhere but at the front, this takes quadratic time.
        if refs:
            self.dataChanged.emit(self.index(0), self.index(len(refs) - 1))

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """What a screen reader says."""
        if role == Qt.ItemDataRole.DisplayRole and index.isValid():
            return self.refs[index.row()]
        return None

    def rows_among(self, span: range, wanted: Container[str]) -> list[int]:
        refs = self.refs[span.start : span.stop]
        return list(compress(count(span.start), map(wanted.__contains__, refs)))

    def rows_of(self, selection: Selection) -> list[int]:
        """In order. It goes through the refs or the selection, whichever is less work."""
        refs, wanted = self.refs, selection.refs
        if len(refs) <= len(wanted):
            return self.rows_among(range(len(refs)), selection.members)
        if isinstance(refs, list) and len(wanted) > 1:  # Each `index` would be a pass of its own.
            return list(compress(count(), map(selection.members.__contains__, refs)))
        return sorted({refs.index(ref) for ref in wanted if ref in refs})

    def every_row(self) -> QItemSelection:
        return QItemSelection(self.index(0), self.index(len(self.refs) - 1))

    def ranges(self, rows: Iterable[int]) -> QItemSelection:
        """One range for each stretch of consecutive rows."""
        ranges = QItemSelection()
        for _, pairs in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            stretch = [row for _, row in pairs]
            ranges.select(self.index(stretch[0]), self.index(stretch[-1]))
        return ranges


class WatchedSelectionModel(QItemSelectionModel):
    """Tells of each command before it is carried out, even one that will change nothing."""

    def __init__(self, model: RefModel, before: Callable[[Command], object]) -> None:
        super().__init__(model, model)
        self._before = before

    def select(self, rows: QItemSelection | Index, command: Command) -> None:
        self._before(command)
        super().select(rows, command)
