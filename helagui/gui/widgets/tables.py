"""Tables of text and numbers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSortFilterProxyModel, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHeaderView, QTableView

from helagui.core.export.paper_sheet import PaperSheet
from helagui.core.export.sheets import Sheet, as_text
from helagui.gui.widgets.basics import Index, plain_tooltip

Role = Qt.ItemDataRole
MANY_COLUMNS = 12
TOP = QModelIndex()


class _SheetModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.sheet = Sheet([], [])

    def show(self, sheet: Sheet) -> None:
        self.beginResetModel()
        self.sheet = sheet
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.sheet.rows)

    def columnCount(self, parent: Index = TOP) -> int:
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
        if role == Role.FontRole and isinstance(self.sheet, PaperSheet):
            standing, font = self.sheet.standing(index.row(), index.column()), QFont()
            font.setBold(standing == "best")
            font.setUnderline(standing == "tied")
            return font
        return plain_tooltip(as_text(cell)) if role == Role.ToolTipRole else None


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
        return replace(sheet, rows=[sheet.rows[row] for row in rows])

    def show_sheet(self, sheet: Sheet, first_stretches: bool = False) -> None:
        if sheet != self._model.sheet:
            self._model.show(sheet)
            self.horizontalHeader().setStretchLastSection(not first_stretches)
            self.resizeColumnsToContents()
            if len(sheet.columns) > MANY_COLUMNS:
                for column in range(len(sheet.columns)):
                    self.setColumnWidth(column, min(self.columnWidth(column), 220))
            if first_stretches:
                self._stretch_first()

    def _stretch_first(self) -> None:
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setSortIndicatorShown(False)  # It takes room in every column.
        for column in range(1, self._model.columnCount()):
            self.resizeColumnToContents(column)

    def chosen(self) -> list[int]:
        return [self._sorted.mapToSource(i).row() for i in self.selectionModel().selectedRows()]

    def choose(self, position: int) -> None:
        self.selectRow(self._sorted.mapFromSource(self._model.index(position, 0)).row())
