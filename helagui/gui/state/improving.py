"""The project's latest Improve run: starting it, taking up what it learnt, and going back."""

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.changes import Changes
from helagui.core.features.weights import HubFile
from helagui.core.improvement_plans import replaced_choices
from helagui.core.runs.folder import Run
from helagui.core.runs.improvements import MINUTES, SECOND_ENCODER
from helagui.core.runs.records import Status
from helagui.gui.state import computing
from helagui.gui.state.jobs import Jobs
from helagui.gui.state.workers import Worker


class Improving(QObject):
    changed = Signal()
    download_wanted = Signal(int)
    """The second encoder is not here yet, and has so many megabytes."""
    finished = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs.session)
        self.jobs, self.session = jobs, jobs.session
        self.minutes = round(MINUTES)
        self.run: Run | None = None
        self.changes: Changes | None = None
        """What the run changes, once `compare` has worked that out."""
        self._compared: object = None
        self.starter = Worker(self, "Starting Improve")
        self.comparer = Worker(self, "Comparing")
        self.starter.idle.connect(self.changed)
        jobs.changed.connect(self._follow)
        jobs.ended.connect(self._take_up)
        self.session.choices_changed.connect(self.changed)
        self.session.labels_changed.connect(self.changed)

    @property
    def status(self) -> Status | None:
        return self.jobs.statuses.get(self.run) if self.run else None

    @property
    def is_going(self) -> bool:
        return self.starter.busy or bool(self.status and self.status.is_pending)

    @property
    def has_result(self) -> bool:
        return not self.is_going and self.run in self.jobs.trained

    @property
    def is_in_use(self) -> bool:
        project = self.session.project
        return bool(self.run and project.choices.encoder == project.stored(str(self.run.path)))

    @property
    def has_new_examples(self) -> bool:
        """Since the last run, if there was one."""
        now = {name: tuple(refs) for name, refs in self.session.project.support.items() if refs}
        return self.run is None or self.run.material.classes != now

    @property
    def obstacle(self) -> str:
        if sum(map(bool, self.session.project.labels.classes.values())) < 2:
            return "Add two classes, each with at least one image."
        return ""

    def start(self) -> None:
        """Unless that would download the second encoder, which the user is asked about first."""

        project = self.session.project.snapshot()

        def go_on(download: HubFile | None) -> None:
            if download:
                self.download_wanted.emit(download.megabytes)
            else:
                self.start_with(SECOND_ENCODER)

        if not (self.is_going or self.obstacle):
            self.starter.enqueue(lambda: computing.second_download(project), go_on)
            self.changed.emit()

    def start_with(self, second: str) -> None:
        folder, minutes = self.session.project.folder, self.minutes
        self.starter.enqueue(
            lambda: computing.create_run(folder, (), None, minutes=minutes, second=second),
            self.jobs.start,
        )
        self.changed.emit()

    def stop(self) -> None:
        self.starter.cancel()
        if not (self.run and self.status and self.status.is_pending):
            return
        if self.run in self.jobs.active or self.status.is_going:
            self.run.ask("stop")
        else:  # It was made, and never launched.
            self.run.say(state="stopped")

    def resume(self) -> None:
        if self.run:
            self.jobs.start(self.run)

    def use(self) -> None:
        """A mask was chosen for other features, so it is switched off."""
        if self.run:
            encoder = self.session.project.stored(str(self.run.path))
            self.session.choose(encoder=encoder, mask="none")

    def go_back(self) -> None:
        if self.run:
            before = replaced_choices(self.run, self.session.project.folder)
            self.session.choose(encoder=before.encoder, head=before.head, mask=before.mask)

    def compare(self) -> None:
        """Call it whenever the comparison is in sight. It works only if something has changed."""
        run, project = self.run, self.session.project
        wanted = (run, self.status, project.labels) if self.has_result else None
        if wanted != self._compared:
            self._compared = wanted
            self.comparer.cancel()
            if run and wanted:
                self.comparer.submit(
                    lambda: computing.what_changed(run, project.folder), self._show
                )

    def _show(self, changes: Changes) -> None:
        self.changes = changes
        self.changed.emit()

    def _follow(self) -> None:
        own = self.session.project.runs
        runs = [run for run in self.jobs.improvements if run.path.parent == own]
        latest = runs[-1] if runs else None
        if latest != self.run or self.is_going:
            self.run, self.changes = latest, None
        self.changed.emit()

    def _take_up(self, run: Run) -> None:
        if run == self.run and self.jobs.statuses[run].state == "finished":
            self.use()
            self.finished.emit()
