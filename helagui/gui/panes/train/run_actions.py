"""What can be done to the selected runs."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtWidgets import QWidget

from helagui.core.base.errors import listing
from helagui.core.evaluation.results import delete_runs
from helagui.core.runs.folder import Run
from helagui.gui.panes.common.model_export import export_model
from helagui.gui.panes.common.renaming import ask_name
from helagui.gui.panes.train.run_list import RunList
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, menu_button, on_key
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice, ask
from helagui.gui.widgets.pickers import pick_folder


class RunActions(QWidget):
    def __init__(self, runs: RunList, evaluate: Callable[[list[Run]], object]) -> None:
        super().__init__()
        self.runs, self.jobs, self.session = runs, runs.jobs, runs.jobs.session
        self._failure = ""
        self.stop = Button(
            "Stop",
            lambda: self._ask("stop"),
            "stop",
            hint="Validate, save and stop. It can be resumed.",
        )
        self.cancel = Button(
            "Cancel",
            lambda: self._ask("cancel"),
            "close",
            hint="End at once, back at its last checkpoint",
        )
        self.resume = Button(
            "Resume",
            self._resume,
            "play",
            hint="Continue from the last checkpoint. Ctrl+A selects every run.",
        )
        self.evaluate = Button(
            "Evaluate",
            lambda: evaluate(self._trained()),
            "chart-box-outline",
            hint="Measure it by the protocol set in Results, with its own head and no mask. If you "
            "have not set the shots there, at 1 and 5.",
        )
        self.export = Button(
            "Export…", self._export, "export-variant", hint="Save its best weights as one file"
        )
        more = {
            "Use as the encoder": self.use,
            "Rename…\tF2": self.rename,
            "Delete…": self.delete,
            "Follow a run or sweep in another folder…": self.follow_folder,
        }
        others = menu_button("", more, symbol="dots-horizontal", hint="More")
        self.notice = Notice()
        buttons = row(self.stop, self.cancel, self.resume, None, self.evaluate, self.export, others)
        self.setLayout(column(self.notice, buttons))
        self._exporter = self.notice.follow(Worker(self, "Exporting"))
        self._deleter = self.notice.follow(Worker(self, "Deleting", torch=False))
        self._renamer = self.notice.follow(Worker(self, torch=False))
        on_key(runs, "Delete", self.delete)
        on_key(runs, "F2", self.rename)
        runs.itemSelectionChanged.connect(self.refresh)
        self.jobs.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        for button in (self.stop, self.cancel):
            button.disable_because("" if self._going() else "Select a run that is going.")
        self.resume.disable_because(
            "" if self._unfinished() else "Select a run that was stopped or broke off."
        )
        for button in (self.evaluate, self.export):
            button.disable_because(
                "" if self._trained() else "Select a run that has finished an epoch."
            )
        statuses = (self.jobs.statuses[run] for run in self.runs.selected())
        failure = next((s.message for s in statuses if s.state in ("failed", "interrupted")), "")
        if failure != self._failure:
            self._failure = failure
            self.notice.say(failure)

    def follow_folder(self) -> None:
        if folder := pick_folder(self, "A run's or a sweep's folder"):
            self.session.choose(followed={*self.session.project.choices.followed, str(folder)})
            self.session.results_changed.emit()

    def rename(self) -> None:
        """Several seeds that get one name give it to their row in the tables."""
        if not (runs := self.runs.selected()):
            self.notice.say("Select a run to rename it.")
        elif (
            name := ask_name(self, "run", runs[0].given_name.name or self.jobs.titles[runs[0]])
        ) is not None:
            for run in runs:
                self._renamer.enqueue(partial(run.rename, name), self._changed)

    def delete(self) -> None:
        runs, project = self.runs.selected(), self.session.project
        names = listing([f"“{self.jobs.titles[run]}”" for run in runs], 3)

        if any(run in self.jobs.active or run.status().is_going for run in runs):
            self.notice.say("Stop a run before deleting it.")
        elif runs and ask(self, f"Delete {names}, with weights and results?", ["Delete"]):
            if project.choices.encoder in [project.stored(str(run.path)) for run in runs]:
                self.session.choose(encoder="")
            self._deleter.enqueue(
                lambda: delete_runs([run.path for run in runs], project.folder), self._changed
            )

    def _changed(self, _nothing: None) -> None:
        self.jobs.scan()
        self.session.results_changed.emit()

    def _ask(self, request: Literal["stop", "cancel"]) -> None:
        for run in self._going():
            run.ask(request)

    def _resume(self) -> None:
        for run in self._unfinished():
            self.jobs.start(run)

    def _going(self) -> list[Run]:
        """The last first, so that none in the queue starts as the one before it ends."""
        selected, statuses = reversed(self.runs.selected()), self.jobs.statuses
        return [run for run in selected if statuses[run].is_pending or run in self.jobs.active]

    def _unfinished(self) -> list[Run]:
        idle = (run for run in self.runs.selected() if run not in self.jobs.active)
        return [run for run in idle if self.jobs.statuses[run].state not in ("running", "finished")]

    def _trained(self) -> list[Run]:
        trained = set(self.jobs.trained)
        return [run for run in self.runs.selected() if run in trained]

    def use(self) -> None:
        if runs := self._trained():
            self.session.use_run(runs[0].path)

    def _export(self) -> None:
        export_model(self, self.session, self._exporter, self._trained()[0].path)
