"""The project's runs: a QThread for each job in the queue, and a watch on every run folder."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from helagui.core.base.crashes import describe_failure
from helagui.core.base.errors import UserError
from helagui.core.base.progress import Cancelled
from helagui.core.runs.folder import Run, runs_below
from helagui.core.runs.queue import Queue, take_ticket
from helagui.core.runs.records import Status
from helagui.core.runs.titles import RunTitles
from helagui.gui.state import computing
from helagui.gui.state.session import Session
from helagui.gui.state.torch_loading import load_torch
from helagui.gui.state.workers import Worker

LEFT_OFF = ("stopped", "cancelled", "interrupted")


def _devices() -> list[str]:
    load_torch()
    first = str(computing.pick_device())
    if first == "cpu":
        return [first]
    return list(dict.fromkeys([first, *computing.available_devices()]))


class Job(QThread):
    """Waits its turn, launches the run as a detached process and follows it."""

    updated = Signal(object, object)

    def __init__(self, run: Run, queue: Queue) -> None:
        super().__init__()
        self.training, self.queue = run, queue
        self._last: Status | None = None

    def run(self) -> None:
        try:
            self.updated.emit(self.training, self.queue.see_through(self.training, self._watch))
        except Cancelled:
            pass
        except Exception as error:
            self.updated.emit(
                self.training, Status(state="failed", message=describe_failure(error))
            )

    def _watch(self, status: Status) -> None:
        if self.isInterruptionRequested():
            raise Cancelled
        if status != self._last:
            self._last = status
            self.updated.emit(self.training, status)


class Jobs(QObject):
    changed = Signal()
    ended = Signal(object)
    emptied = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.statuses: dict[Run, Status] = {}
        self.titles: dict[Run, str] = {}
        self.improvements: list[Run] = []
        self._queue = Queue(_devices)
        self._threads: dict[Run, Job] = {}
        self._scanner = Worker(self, torch=False)
        self._titler, self._run_titles = Worker(self, torch=False), RunTitles()
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self.scan)
        self._timer.start()
        self.scan()

    @property
    def active(self) -> list[Run]:
        """The runs that this machine is training or is about to."""
        return list(self._threads)

    @property
    def trained(self) -> list[Run]:
        """The runs that can serve as an encoder."""
        improved = [run for run in self.improvements if run.weights.exists()]
        return [run for run, s in self.statuses.items() if s.best is not None or run in improved]

    def start(self, run: Run) -> None:
        if run in self._threads:
            return
        if source := self.session.project.choices.data:
            run.relink(source)
        self._queue.add(run)
        self._follow(run)
        self._update(run, run.status())

    def scan(self) -> None:
        """Finds runs that were started elsewhere: in a terminal, on a cluster, before a restart."""
        if not self._scanner.busy:
            folders, active, known = self.session.folders, set(self._threads), set(self.statuses)
            self._scanner.submit(lambda: _statuses(folders, active, known), self._found)
        self._retitle()

    def close(self, stop: bool) -> None:
        """Runs go on without the window, and the queue too, unless they are told to stop."""
        if not stop:
            self._queue.hand_over()
        self._timer.stop()
        self._scanner.close()
        self._titler.close()
        if stop:
            for run in reversed(self._threads):
                with suppress(OSError):
                    run.ask("stop")
        for job in self._threads.values():
            job.requestInterruption()
        for job in self._threads.values():
            job.wait()

    def _retitle(self) -> None:
        """A title depends on the other runs, and can be changed from a terminal."""
        if not self._titler.busy:
            runs = list(self.titles)
            self._titler.submit(lambda: self._run_titles.of(runs), self._show_titles)

    def _show_titles(self, titles: dict[Run, str]) -> None:
        if new := {run: t for run, t in titles.items() if self.titles.get(run, t) != t}:
            self.titles.update(new)
            self.changed.emit()

    def _found(self, statuses: dict[Run, Status]) -> None:
        for run in [r for r in self.statuses if r not in statuses and not r.path.exists()]:
            del self.statuses[run], self.titles[run]
            self.improvements = [other for other in self.improvements if other != run]
            self.changed.emit()
        if not self.statuses and (left := sum(s.state in LEFT_OFF for s in statuses.values())):
            self.session.announced.emit(f"Unfinished runs: {left}. Select them in Train to resume.")
        others = {run: status for run, status in statuses.items() if run not in self._threads}
        for run, status in others.items():
            self._update(run, status)
        going = [run for run, status in others.items() if status.is_going and status.is_local]
        # The queue that an earlier window handed over comes back to this one.
        waiting = [run for run, s in others.items() if s.state == "queued" and take_ticket(run)]
        for run in going + waiting:
            self._queue.adopt(run)
        for run in going + waiting:
            self._follow(run)

    def _follow(self, run: Run) -> None:
        self._threads[run] = job = Job(run, self._queue)
        job.updated.connect(self._update)
        job.finished.connect(self._reap)
        job.start()

    def _update(self, run: Run, status: Status) -> None:
        before = self.statuses.get(run)
        if status != before:
            if run not in self.titles:
                self.titles[run] = run.name
                QTimer.singleShot(0, self, self._retitle)
                if run.is_improvement:
                    self.improvements.append(run)
            self.statuses[run] = status
            self.changed.emit()
            if before and before.state != status.state and not status.is_pending:
                self.ended.emit(run)

    def _reap(self) -> None:
        job = self.sender()
        assert isinstance(job, Job)
        job.wait()
        del self._threads[job.training]
        self.changed.emit()
        if not self._threads:
            self.emptied.emit()


def _statuses(folders: list[Path], skip: set[Run], known: set[Run]) -> dict[Run, Status]:
    """New runs come in the order in which they were made, so that each keeps its colour."""
    found = []
    for run in (run for folder in folders for run in runs_below(folder) if run not in skip):
        with suppress(UserError, OSError):
            found.append((0 if run in known else run.any_plan.created, run, run.status()))
    return {run: status for _, run, status in sorted(found, key=lambda each: each[0])}
