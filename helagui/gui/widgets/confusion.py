"""The confusion matrix."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from helagui.gui.widgets.basics import Index, plain_tooltip
from helagui.gui.widgets.tables import TOP, Role
from helagui.gui.widgets.theme import faded, theme


class _CountsModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.names: Sequence[str] = []
        self.brief = False
        """Whether the names fit above the columns; if not, the classes are numbered."""
        self.counts = np.zeros((0, 0), int)

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.names)

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.names)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if role == Role.DisplayRole:
            if self.brief:
                return self.names[section]
            down = orientation == Qt.Orientation.Vertical
            return f"{section + 1}. {self.names[section][:22]}" if down else str(section + 1)
        return plain_tooltip(self.names[section]) if role == Role.ToolTipRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        true, guess = index.row(), index.column()
        count = int(self.counts[true, guess])
        if role == Role.DisplayRole:
            return str(count or "")
        if role == Role.BackgroundRole and count:
            share = count / self.counts[true].sum()
            return faded(theme()["accent" if true == guess else "bad"], int(170 * share**0.5))
        if role == Role.ToolTipRole:
            return plain_tooltip(f"{count} of {self.names[true]} taken for {self.names[guess]}")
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
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setDefaultSectionSize(24)
        self._chosen = chosen
        self.selectionModel().selectionChanged.connect(self._select)

    def _select(self) -> None:
        for index in self.selectedIndexes():
            self._chosen(index.row(), index.column())

    def show_counts(self, names: Sequence[str], counts: np.ndarray) -> None:
        self._model.beginResetModel()
        self._model.names, self._model.counts = names, counts
        self._model.brief = all(len(name) <= 4 for name in names)
        self._model.endResetModel()
        widest = max(
            ["00", str(counts.max(initial=0)), *(names if self._model.brief else [])], key=len
        )
        self.horizontalHeader().setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance(widest) + 14
        )
