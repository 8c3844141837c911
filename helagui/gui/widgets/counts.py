"""Counts as a table and a chart in one: a bar for each class, and the make-up of each folder."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QAbstractProxyModel, QLineF, QRectF
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from helagui.core.evaluation.counts import Count, Counts
from helagui.core.export.count_table import TOP_FOLDER
from helagui.core.export.sheets import Cell, Sheet
from helagui.gui.widgets.basics import Index, filler, label
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.tables import SheetView
from helagui.gui.widgets.theme import theme

NO_CLASS, UNLIKE, EVERY_FOLDER = "No class", "Unlike these", "All folders"
WIDEST_NAME, NARROWEST_CHART, FULL_TABLE, GAP = 170, 70, 12, 10
Draw = Callable[[QPainter, QRectF, int], None]
"""Draws the bar for a row of a sheet."""


def errors_in_words(errors: Count, total: Counts) -> str:
    """Empty if all is labelled. With one class, the model has no doubts of its own to go by."""
    if total.labelled == total.images or (len(total.names) == 1 and not total.is_corrected):
        return ""
    words = (
        "About 1 error left" if errors.estimate == 1 else f"About {errors.estimate:,} errors left"
    )
    return f"{words} ({'uncorrected' if errors.low is None else _interval(errors)})"


class _Bars(QStyledItemDelegate):
    def __init__(self, parent: QWidget, draw: Draw) -> None:
        super().__init__(parent)
        self._draw = draw

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        in_order = index.model()
        assert isinstance(in_order, QAbstractProxyModel)
        painter.save()
        place = QRectF(option.rect).adjusted(4, 5, -10, -5)
        self._draw(painter, place, in_order.mapToSource(index).row())
        painter.restore()


class ChartedTable(SheetView):
    """A table with a bar after each row."""

    def __init__(
        self, name: str, draw: Draw, selected: Callable[[], object] = lambda: None
    ) -> None:
        super().__init__(name, selected)
        self.setSelectionMode(SheetView.SelectionMode.SingleSelection)
        self.horizontalHeader().setSortIndicatorShown(False)  # It takes room in every column.
        self._bars, self._chart = _Bars(self, draw), 0

    def show_rows(self, columns: list[str], rows: list[list[Cell]]) -> None:
        self.setItemDelegateForColumn(self._chart, None)  # type: ignore[arg-type]
        self._chart = len(columns)
        self.setItemDelegateForColumn(self._chart, self._bars)
        self.show_sheet(Sheet([*columns, ""], [[*cells, ""] for cells in rows]))
        for number in range(self._chart):
            cells = min(self.sizeHintForColumn(number) + GAP, WIDEST_NAME)
            self.setColumnWidth(number, max(cells, self.horizontalHeader().sectionSizeHint(number)))
        self.setColumnWidth(self._chart, NARROWEST_CHART)
        self.viewport().update()


class CountsView(QWidget):
    """Choosing a folder below shows its counts above."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[tuple[str, Counts]] = []
        """The whole pile, and then each folder if there are several."""
        self._chosen = 0
        self._shown: list[tuple[str, Count]] = []
        self.title, self.summary = label(role="heading"), filler()
        self.classes = ChartedTable("Counts of each class", self._draw_count)
        self.folders = ChartedTable("Folders", self._draw_make_up, self._choose)
        heading = row(label("By folder", "heading"), "Choose one to see its counts above.", None)
        self._by_folder = boxed(column(heading, self.folders))
        heading = row(self.title, self.summary, grow=self.summary)
        self._column = column(heading, self.classes, self._by_folder)
        self.setLayout(self._column)

    def show_counts(self, total: Counts, folders: Mapping[str, Counts]) -> None:
        before = self._parts[self._chosen][0] if self._parts else EVERY_FOLDER
        self._parts, self._chosen = [(EVERY_FOLDER, total)], 0
        if has_folders := len(folders) > 1:
            self._parts += [(name or TOP_FOLDER, counts) for name, counts in folders.items()]
        names = [name for name, _ in self._parts]
        self.folders.show_rows(
            ["Folder", "Images", "Blind answers"],
            [[name, counts.images, counts.answers] for name, counts in self._parts],
        )
        self.folders.choose(names.index(before) if before in names else 0)
        self._by_folder.setVisible(has_folders)
        self._column.setStretch(1, 2 + min(len(total.names), FULL_TABLE))
        self._column.setStretch(2, 2 + min(len(names), FULL_TABLE // 2))
        self.setFocusProxy(self.folders if has_folders else self.classes)
        self._choose()

    def _choose(self) -> None:
        self._chosen = next(iter(self.folders.chosen()), self._chosen)
        name, counts = self._parts[self._chosen]
        self._shown = [*counts.classes.items(), ("", counts.no_class)]
        title = name if self._chosen else "In all"
        self.title.setText(self.fontMetrics().elidedText(title, self.folders.textElideMode(), 280))
        basis = f"{counts.answers:,} answered blind" if counts.is_corrected else "uncorrected"
        self.summary.setText(f"{counts.images:,} images  ·  {basis}")
        columns = ["Class", "Count", "Share"]
        if counts.is_corrected:
            columns += ["95% interval", "Uncorrected"]
        self.classes.show_rows(columns, [_cells(*shown, counts) for shown in self._shown])

    def _draw_count(self, painter: QPainter, place: QRectF, number: int) -> None:
        name, count = self._shown[number]
        longest = max(other.high or other.estimate for _, other in self._shown) or 1
        scale, left, middle = place.width() / longest, place.left(), place.center().y()
        bar = QRectF(left, place.top(), scale * count.estimate, place.height())
        painter.fillRect(bar, theme().of_class(name))
        if count.low is not None and count.high is not None and count.low < count.high:
            low, high = left + scale * count.low, left + scale * count.high
            painter.setPen(QPen(theme()["text"], 1))
            painter.drawLine(QLineF(low, middle, high, middle))
            for end in (low, high):
                painter.drawLine(QLineF(end, middle - 4, end, middle + 4))

    def _draw_make_up(self, painter: QPainter, place: QRectF, number: int) -> None:
        counts, left = self._parts[number][1], place.left()
        for name, estimate in zip([*counts.names, ""], counts.estimates.tolist(), strict=True):
            width = place.width() * estimate / max(counts.images, 1)
            part = QRectF(left, place.top(), width, place.height())
            painter.fillRect(part, theme().of_class(name))
            left += width


def _cells(name: str, count: Count, counts: Counts) -> list[Cell]:
    share = f"{count.estimate / max(counts.images, 1):6.1%}"  # Padded, so that it sorts as text.
    rest = UNLIKE if len(counts.names) == 1 else NO_CLASS
    cells: list[Cell] = [name or rest, round(count.estimate), share]
    return cells if count.low is None else [*cells, _interval(count), count.uncorrected]


def _interval(count: Count) -> str:
    return f"{count.low:,} to {count.high:,}"
