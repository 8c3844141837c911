"""Tables of text and numbers, and the confusion matrix."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSortFilterProxyModel, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from helagui.core.export.sheets import Sheet, as_text
from helagui.gui.theme import theme
from helagui.gui.widgets.basics import tip
from helagui.gui.widgets.grid import Index
from helagui.gui.widgets.plots import faded

Role = Qt.ItemDataRole
_TOP = QModelIndex()


class _SheetModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.sheet = Sheet([], [])

    def show(self, sheet: Sheet) -> None:
        self.beginResetModel()
        self.sheet = sheet
        self.endResetModel()

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.sheet.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.sheet.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return self.sheet.columns[section].replace("_", " ")
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        cell = self.sheet.rows[index.row()][index.column()]
        if role == Role.DisplayRole:
            return f"{cell:.2f}" if isinstance(cell, float) else as_text(cell)
        if role == Role.UserRole:
            return cell
        return tip(as_text(cell)) if role == Role.ToolTipRole else None


class SheetView(QTableView):
    """Sortable by any column. Rows are always told by their place in the sheet."""

    def __init__(self, name: str, selected: Callable[[], object] = lambda: None) -> None:
        super().__init__(sortingEnabled=True, showGrid=False, wordWrap=False)
        self._model = _SheetModel(self)
        self._sorted = QSortFilterProxyModel(self, sortRole=Role.UserRole)
        self._sorted.setSourceModel(self._model)
        self.setModel(self._sorted)
        self.setAccessibleName(name)
        self.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setResizeContentsPrecision(20)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        self.selectionModel().selectionChanged.connect(lambda: selected())

    @property
    def sheet(self) -> Sheet:
        """In the order shown."""
        rows = (
            self._sorted.mapToSource(self._sorted.index(n, 0)).row()
            for n in range(self._sorted.rowCount())
        )
        sheet = self._model.sheet
        return Sheet(sheet.columns, [sheet.rows[row] for row in rows], sheet.notes)

    def show_sheet(self, sheet: Sheet, first_stretches: bool = False) -> None:
        if sheet != self._model.sheet:
            self._model.show(sheet)
            self.horizontalHeader().setStretchLastSection(not first_stretches)
            self.resizeColumnsToContents()
            if first_stretches:
                self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def chosen(self) -> list[int]:
        return [self._sorted.mapToSource(i).row() for i in self.selectionModel().selectedRows()]

    def choose(self, position: int) -> None:
        self.selectRow(self._sorted.mapFromSource(self._model.index(position, 0)).row())


class _CountsModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.names: Sequence[str] = []
        self.counts = np.zeros((0, 0), int)

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.names)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.names)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if role == Role.DisplayRole:
            down = orientation == Qt.Orientation.Vertical
            return f"{section + 1}  {self.names[section][:22]}" if down else str(section + 1)
        return tip(self.names[section]) if role == Role.ToolTipRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        true, guess = index.row(), index.column()
        count = int(self.counts[true, guess])
        if role == Role.DisplayRole:
            return str(count or "")
        if role == Role.BackgroundRole and count:
            share = count / self.counts[true].sum()
            return faded(theme()["accent" if true == guess else "bad"], int(170 * share**0.5))
        if role == Role.ToolTipRole:
            return tip(f"{count} of {self.names[true]} taken for {self.names[guess]}")
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None


class ConfusionMatrix(QTableView):
    """True classes down the side, predicted ones across."""

    def __init__(self, chosen: Callable[[int, int], object]) -> None:
        super().__init__()
        self._model = _CountsModel(self)
        self.setModel(self._model)
        self.setAccessibleName("Confusion matrix: true classes down, predicted classes across")
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        for header, size in ((self.horizontalHeader(), 38), (self.verticalHeader(), 24)):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setDefaultSectionSize(size)
        self._chosen = chosen
        self.selectionModel().selectionChanged.connect(self._select)

    def _select(self) -> None:
        for index in self.selectedIndexes():
            self._chosen(index.row(), index.column())

    def show_counts(self, names: Sequence[str], counts: np.ndarray) -> None:
        self._model.beginResetModel()
        self._model.names, self._model.counts = names, counts
        self._model.endResetModel()
