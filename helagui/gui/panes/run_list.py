"""The queue and the finished runs, with what can be done to each."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QHeaderView, QProgressBar, QTreeWidget, QTreeWidgetItem, QWidget

from helagui.core.base.files import remove
from helagui.core.runs.folder import Run
from helagui.gui.jobs import Jobs
from helagui.gui.session import Session
from helagui.gui.tasks import Worker
from helagui.gui.theme import theme
from helagui.gui.widgets.basics import Button, menu_button, tip
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Notice, ask
from helagui.gui.widgets.pickers import pick_folder, pick_target

OVERLAID_AT_FIRST = 6


def export_model(parent: QWidget, session: Session, worker: Worker, model: Path) -> None:
    if path := pick_target(parent, model.stem, {".safetensors": "Model"}):

        def export() -> str:
            from helagui.gui import computing

            computing.export_encoder(computing.load_encoder(model), path, overwrite=True)
            return f"Saved {path}. It works as an encoder here and after --encoder."

        worker.enqueue(export, session.said.emit)


class RunList(QWidget):
    def __init__(self, session: Session, jobs: Jobs, evaluate: Callable[[], object]) -> None:
        super().__init__()
        self.session, self.jobs, self._evaluate = session, jobs, evaluate
        self.items: dict[Run, QTreeWidgetItem] = {}
        self._bars: dict[Run, QProgressBar] = {}
        self.tree = QTreeWidget()
        self.tree.setUniformRowHeights(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setAccessibleName("Runs. Tick those to plot.")
        self.tree.setHeaderLabels(["Run", "Progress", "State"])
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        self.tree.setColumnWidth(0, 250)
        self.tree.setColumnWidth(1, 90)
        self.tree.currentItemChanged.connect(self._update_buttons)
        self.stop = Button(
            "Stop",
            lambda: self._with(lambda run: run.ask("stop")),
            "stop",
            hint="Validate, save and stop. It can be resumed.",
        )
        self.cancel = Button(
            "Cancel",
            lambda: self._with(lambda run: run.ask("cancel")),
            "close",
            hint="End at once, back at its last checkpoint",
        )
        self.resume = Button(
            "Resume",
            lambda: self._with(jobs.start),
            "play",
            hint="Continue from its last checkpoint",
        )
        self.evaluate = Button(
            "Evaluate",
            lambda: self._with(self._test),
            "chart-box-outline",
            hint="Make it the encoder, and measure it on the test classes",
        )
        self.export = Button(
            "Export…",
            lambda: self._with(self._export),
            "export-variant",
            hint="Save its best weights as one file",
        )
        more = {
            "Use as the encoder": lambda: self._with(self._use),
            "Delete…": lambda: self._with(self._delete),
            "Follow a run or sweep in another folder…": self.follow_folder,
        }
        self.notice = Notice()
        self._exporter = self.notice.follow(Worker(self, "Exporting"))
        buttons = row(
            self.stop,
            self.cancel,
            self.resume,
            None,
            self.evaluate,
            self.export,
            menu_button("", more, symbol="dots-horizontal", hint="More"),
        )
        self.setLayout(column(self.tree, self.notice, buttons, grow=self.tree))
        jobs.changed.connect(self.refresh)
        self.refresh()

    @property
    def current(self) -> Run | None:
        return next(
            (run for run, item in self.items.items() if item is self.tree.currentItem()), None
        )

    def plotted(self) -> dict[Run, QColor]:
        return {
            run: item.data(0, Qt.ItemDataRole.UserRole)
            for run, item in self.items.items()
            if item.checkState(0) == Qt.CheckState.Checked
        }

    def choose(self, run: Run) -> None:
        self.items[run].setCheckState(0, Qt.CheckState.Checked)
        self.tree.setCurrentItem(self.items[run])

    def refresh(self) -> None:
        for run in self.items.keys() - self.jobs.statuses.keys():
            del self._bars[run]
            self.tree.takeTopLevelItem(self.tree.indexOfTopLevelItem(self.items.pop(run)))
        for run, status in self.jobs.statuses.items():
            item = self.items.get(run) or self._add(run)
            item.setText(2, status.summary)
            item.setToolTip(2, tip(f"{status.summary}\n{status.device}".strip()))
            self._bars[run].setValue(1000 * status.step // max(status.steps, 1))
        if self.items and not self.current:
            self.choose(next(iter(self.jobs.active or self.items)))
        self._update_buttons()

    def follow_folder(self) -> None:
        if folder := pick_folder(self, "A run's or a sweep's folder"):
            self.session.choose(followed={*self.session.project.choices.followed, str(folder)})
            self.session.results_changed.emit()

    def _add(self, run: Run) -> QTreeWidgetItem:
        colour = theme().nth(len(self.items))
        swatch = QPixmap(10, 10)
        swatch.fill(colour)
        item = QTreeWidgetItem(self.tree, [run.name])
        item.setIcon(0, QIcon(swatch))
        item.setToolTip(0, tip(str(run.path)))
        item.setData(0, Qt.ItemDataRole.UserRole, colour)
        item.setCheckState(
            0,
            Qt.CheckState.Checked
            if len(self.items) < OVERLAID_AT_FIRST
            else Qt.CheckState.Unchecked,
        )
        self._bars[run] = QProgressBar(maximum=1000, textVisible=False)
        self.tree.setItemWidget(item, 1, boxed(column(self._bars[run], margin=7)))
        self.items[run] = item
        return item

    def _update_buttons(self, *_: object) -> None:
        status = self.jobs.statuses.get(self.current) if self.current else None
        state = status.state if status else ""
        going = state == "running" or self.current in self.jobs.active
        for button in (self.stop, self.cancel):
            button.allow("" if going or state == "queued" else "The selected run is not going.")
        self.resume.allow(
            "Select a run that was stopped or broke off."
            if going or state in ("", "finished")
            else ""
        )
        for button in (self.evaluate, self.export):
            button.allow(
                ""
                if status and status.best is not None
                else "Select a run that has finished an epoch."
            )
        failure = status.message if status and state in ("failed", "interrupted") else ""
        if failure != self.notice.property("failure"):
            self.notice.setProperty("failure", failure)
            self.notice.say(failure)

    def _with(self, action: Callable[[Run], object]) -> None:
        if self.current:
            action(self.current)

    def _use(self, run: Run) -> None:
        self.session.choose(encoder=self.session.project.stored(str(run.path)))

    def _test(self, run: Run) -> None:
        self._use(run)
        self._evaluate()

    def _export(self, run: Run) -> None:
        export_model(self, self.session, self._exporter, run.path)

    def _delete(self, run: Run) -> None:
        if run in self.jobs.active or run.status().state == "running":
            self.notice.say("Stop the run before deleting it.")
        elif ask(self, f"Delete {run.name}, with its weights and results?", ["Delete"]):
            remove(run.path)
            self.jobs.scan()
            self.session.results_changed.emit()
