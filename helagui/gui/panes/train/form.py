"""The form that starts a run, the ablation or a sweep."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from helagui.core.base.errors import UserError
from helagui.core.base.files import free_name, safe_name
from helagui.core.base.progress import duration
from helagui.core.data.dataset import Dataset
from helagui.core.runs import cluster
from helagui.core.runs.folder import Run, runs_below
from helagui.core.runs.planning import new_run_folder, plan_run
from helagui.core.runs.presets import PRESETS, preset
from helagui.core.runs.records import Plan
from helagui.core.runs.settings import Settings
from helagui.core.runs.sweep import Sweep, ablation, make_runs, why_not_ablate
from helagui.gui.panes.train.settings_form import SettingsForm
from helagui.gui.panes.train.sweep_dialog import SweepDialog
from helagui.gui.state import computing
from helagui.gui.state.jobs import Jobs
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, ChoiceBox, label
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Notice, ask

KEPT = ("minutes", "steps", "seed", "device", "threads")


class TrainForm(QWidget):
    def __init__(self, session: Session, jobs: Jobs, started: Callable[[Run], object]) -> None:
        super().__init__()
        self.session, self.jobs, self.started = session, jobs, started
        self.preset = ChoiceBox("Preset", {name: name for name in PRESETS}, self._reset)
        self.about = label(role="muted", wrap=True)
        self.estimate = label(role="muted", wrap=True)
        self.form, self.notice = SettingsForm(), Notice()
        self.start = Button(
            "Start training", self.start_run, "play", "primary", "Start training (Ctrl+Enter)"
        )
        self.start.setShortcut("Ctrl+Return")
        self.ablate = Button(
            "Ablation",
            self.start_ablation,
            hint="Queue the paper's six rows: attention or none, by Hellinger, KL or neither",
        )
        self.sweep = Button(
            "Sweep…", self.open_sweep, hint="Train a grid of settings, data sets and seeds"
        )
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(
            boxed(column(row("Preset", self.preset, grow=self.preset), self.about, self.form, None))
        )
        self.setLayout(
            column(
                label("New run", "heading"),
                scroll,
                self.notice,
                self.estimate,
                self.start,
                row(self.ablate, self.sweep),
                grow=scroll,
            )
        )
        self.setMinimumWidth(235)

        self._estimator = self.notice.follow(Worker(self))
        self._starter = self.notice.follow(Worker(self, "Preparing the run"))
        self._settle = QTimer(self, singleShot=True, interval=400)
        self._settle.timeout.connect(self._estimate)
        self.form.changed.connect(self.refresh)
        session.data_changed.connect(self.refresh)
        session.data_worker.idle.connect(self.refresh)
        jobs.emptied.connect(self.refresh)
        self._reset()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        self._estimator.cancel()
        self.about.setText(PRESETS[self.preset.key].about)
        self.estimate.setText("")
        problem = ""
        try:
            self.form.show_settings(preset(self.preset.key, self.form.changes))
        except UserError as error:
            problem = str(error)
        self.notice.say(problem)
        if waiting := self.session.awaiting_data:
            self.estimate.setText(problem := waiting)
        for button in (self.start, self.ablate, self.sweep):
            button.disable_because(problem)
        if not problem:
            self.ablate.disable_because(why_not_ablate(preset(self.preset.key, self.form.changes)))
        if not problem and self.isVisible():
            self._settle.start()

    def start_run(self) -> None:
        planned, runs = self._planner(), self.session.project.runs

        def create() -> list[Run]:
            plan, dataset = planned()
            return [Run.create(new_run_folder(runs, dataset, plan), plan)]

        self._estimator.cancel()
        self._settle.stop()
        self._starter.enqueue(create, self._queue)

    def start_ablation(self) -> None:
        name, changes = self.preset.key, self.form.changes
        source, length = self.session.project.choices.data, _length(preset(name, changes))
        question = f"Queue six runs of {name}, of {length} each? Each is tested when it ends."
        if source and ask(self, question, ["Queue them"]):
            sweep = ablation(source, name, changes, [changes.get("seed", 0)])
            self.start_sweep(sweep, self.session.project.runs / "ablation", "here")

    def open_sweep(self) -> None:
        if source := self.session.project.choices.data:
            SweepDialog(self, source, self.preset.key, self.form.changes, self._start_named).open()

    def start_sweep(self, sweep: Sweep, folder: Path, place: str) -> None:
        def create() -> list[Run]:
            if Run(folder) in runs_below(folder):  # Deleting that run would take the sweep too.
                raise UserError(f"{folder.name} is the name of a run. Give the sweep another.")
            runs = make_runs(sweep.plans(folder), folder)
            _keep_description(sweep, folder)
            left = [run for run in runs if run.status().state != "finished"]
            if place == "here":
                return left
            cluster.submit(left, sweep.cluster, place)
            return []

        self._starter.enqueue(create, self._queue)

    def _start_named(self, sweep: Sweep, name: str, place: str) -> None:
        self.start_sweep(sweep, self.session.project.runs / safe_name(name), place)

    def _reset(self, _preset: str = "") -> None:
        """The length and seed stay, so that a baseline gets the same."""
        self.form.changes = {k: v for k, v in self.form.changes.items() if k in KEPT}
        self.refresh()

    def _planner(self) -> Callable[[], tuple[Plan, Dataset]]:
        dataset, name = self.session.checked_dataset, self.preset.key
        changes = dict(self.form.changes)

        def planned() -> tuple[Plan, Dataset]:
            assert dataset
            plan = plan_run(dataset, name, changes)
            computing.check_settings(plan.settings)
            return plan, dataset

        return planned

    def _estimate(self) -> None:
        planned, busy = self._planner(), bool(self.jobs.active)

        def estimate() -> Iterator[str]:
            plan, dataset = planned()
            picked = computing.pick_device(plan.settings.device)
            settings, device = (
                computing.sized(plan.settings, picked),
                computing.describe_device(picked),
            )
            length = _length(settings)
            if plan.settings.unsized:
                length += f" at width {settings.width}"
            if computing.is_frozen(settings):
                yield f"{length} on {device}, after encoding each image once."
                return
            yield f"{length} on {device}" + (", once the queue is free." if busy else ".")
            if not busy:  # Timing now would be wrong, and would slow the run that is going.
                step = computing.seconds_a_step(settings, len(dataset.classes("train")))
                other = (
                    f"{duration(settings.steps * step)}, plus validation"
                    if settings.steps
                    else f"{60 * settings.minutes / step:,.0f} steps"
                )
                yield f"{length} on {device}:\nabout {other}."

        if self.session.checked_dataset:
            self._estimator.submit(estimate, self.estimate.setText)

    def _queue(self, runs: list[Run]) -> None:
        for run in runs:
            self.jobs.start(run)
        if runs:
            self.started(runs[0])


def _keep_description(sweep: Sweep, folder: Path) -> None:
    """Beside any other: that may be an earlier sweep's, or a file of the user's."""
    for path in folder.glob("sweep*.toml"):
        with suppress(UserError):
            if Sweep.from_toml(path) == sweep:
                return
    sweep.to_toml(free_name(folder / "sweep.toml"))


def _length(settings: Settings) -> str:
    return f"{settings.steps:,} steps" if settings.steps else duration(60 * settings.minutes)
