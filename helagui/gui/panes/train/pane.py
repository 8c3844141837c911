"""The Train pane: start runs, and watch them learn."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from helagui.core.runs.folder import Run
from helagui.gui.panes.common.run_plots import RunPlots
from helagui.gui.panes.train.epoch_figure import EpochFigure
from helagui.gui.panes.train.form import TrainForm
from helagui.gui.panes.train.run_actions import RunActions
from helagui.gui.panes.train.run_list import RunList
from helagui.gui.panes.train.run_pictures import RunPictures
from helagui.gui.state.jobs import Jobs
from helagui.gui.state.session import Session
from helagui.gui.widgets.layouts import boxed, column, split
from helagui.gui.widgets.notices import Placeholder

INVITATION = "Train HELA-VFA on the training classes of a data set, and watch it learn here."


class TrainPane(QWidget):
    epochs_changed = Signal(object)
    """The snapshots of the selected run."""

    def __init__(
        self, session: Session, jobs: Jobs, evaluate: Callable[[list[Run]], object]
    ) -> None:
        super().__init__()
        self.snapshots: list[Path] = []
        self.session = session
        self.runs = RunList(jobs)
        self.buttons = RunActions(self.runs, evaluate)
        self.form = TrainForm(session, jobs, self.runs.choose)
        self.plots, self.pictures = RunPlots(jobs.titles), RunPictures(session)
        self.tabs = QTabWidget()
        self._curves = Placeholder(self.plots, "chart-line")
        self.tabs.addTab(self._curves, "Curves")
        self.tabs.addTab(self.pictures, "Reconstructions and attention")
        self.epochs = EpochFigure(session)
        self.tabs.addTab(self.epochs, "Across epochs")
        self.epochs_changed.connect(self.epochs.show_epochs)
        content = split(
            "runs",
            {boxed(column(self.runs, self.buttons, grow=self.runs)): 200, self.tabs: 430},
            vertical=True,
        )
        self.placeholder = Placeholder(content, "chart-line")
        self.setLayout(column(split("train", {self.form: 240, self.placeholder: 660}), margin=10))
        self._timer = QTimer(self, interval=400)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self.refresh()

    def refresh(self) -> None:
        session = self.session
        steps = (
            {"Start training": self.form.start.click}
            if session.checked_dataset
            else session.data_remedies
        )
        self.placeholder.say(
            "" if self.runs.rows else INVITATION,
            {**steps, "Follow a run in another folder…": self.buttons.follow_folder},
        )
        ticked = self.runs.plotted()
        reason = "The curves appear after the first steps." if ticked else "Tick a run to plot it."
        self._curves.say("" if self.plots.lines else reason)
        if self.isVisible():
            self.plots.show_runs(ticked)
            snapshots = self.runs.current.snapshots() if self.runs.current else []
            if snapshots != self.snapshots:
                self.snapshots = snapshots
                self.epochs_changed.emit(snapshots)
