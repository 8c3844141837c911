"""The queue and the finished runs, oldest first."""

from itertools import count

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QProgressBar, QTreeWidget, QTreeWidgetItem

from helagui.core.runs.folder import Run
from helagui.gui.state.jobs import Jobs
from helagui.gui.widgets.basics import plain_tooltip
from helagui.gui.widgets.layouts import boxed, column
from helagui.gui.widgets.theme import theme

OVERLAID_AT_FIRST = 6
BEST = "Best validation is the mean of the accuracies at 1 and 5 shots, at the best epoch."
Select = QItemSelectionModel.SelectionFlag
TICKED, UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class RunList(QTreeWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.jobs = jobs
        self.rows: dict[Run, QTreeWidgetItem] = {}
        self._bars: dict[Run, QProgressBar] = {}
        self._colour_numbers: dict[Run, int] = {}
        self._started: set[Run] = set()
        self.setUniformRowHeights(True)
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setAccessibleName("Runs. Tick those to plot.")
        self.setHeaderLabels(["Run", "Progress", "State"])
        self.setColumnWidth(0, 330)
        self.setColumnWidth(1, 70)
        jobs.changed.connect(self.refresh)
        self.refresh()

    @property
    def current(self) -> Run | None:
        return next((run for run, item in self.rows.items() if item is self.currentItem()), None)

    def selected(self) -> list[Run]:
        return [
            run for run in self.jobs.statuses if run in self.rows and self.rows[run].isSelected()
        ]

    def plotted(self) -> dict[Run, QColor]:
        ticked = ((run, item) for run, item in self.rows.items() if item.checkState(0) == TICKED)
        return {run: item.data(0, Qt.ItemDataRole.UserRole) for run, item in ticked}

    def choose(self, run: Run) -> None:
        self.rows[run].setCheckState(0, TICKED)
        self.setCurrentItem(self.rows[run], 0, Select.ClearAndSelect | Select.Rows)

    def refresh(self) -> None:
        statuses = self.jobs.statuses
        for run in self.rows.keys() - statuses.keys():
            del self._bars[run], self._colour_numbers[run]
            self.takeTopLevelItem(self.indexOfTopLevelItem(self.rows.pop(run)))
        for run, status in statuses.items():
            item = self.rows.get(run) or self._add(run)
            item.setText(0, self.jobs.titles[run])
            item.setToolTip(0, plain_tooltip(f"{self.jobs.titles[run]}\n{run.path}"))
            item.setText(2, status.summary)
            item.setToolTip(
                2, plain_tooltip("\n".join(filter(None, (status.summary, status.device, BEST))))
            )
            self._bars[run].setValue(1000 * status.step // max(status.steps, 1))
            if status.state == "running" and run not in self._started:
                self._started.add(run)
                item.setCheckState(0, TICKED)
        if self.rows and not self.current:
            unfinished = [run for run, status in statuses.items() if status.state != "finished"]
            self.choose(next(iter(self.jobs.active or unfinished or self.rows)))

    def _add(self, run: Run) -> QTreeWidgetItem:
        taken = set(self._colour_numbers.values())
        self._colour_numbers[run] = number = next(n for n in count() if n not in taken)
        colour, swatch = theme().nth(number), QPixmap(10, 10)
        swatch.fill(colour)
        item = QTreeWidgetItem(self)
        item.setIcon(0, QIcon(swatch))
        item.setData(0, Qt.ItemDataRole.UserRole, colour)
        item.setCheckState(0, TICKED if len(self.rows) < OVERLAID_AT_FIRST else UNTICKED)
        self._bars[run] = QProgressBar(maximum=1000, textVisible=False)
        self.setItemWidget(item, 1, boxed(column(self._bars[run], margin=7)))
        self.rows[run] = item
        return item
