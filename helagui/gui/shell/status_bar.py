"""What is going on: background work, the current run, and the device."""

import time
from collections import deque
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QWidget

from helagui.core.base.progress import duration
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, label
from helagui.gui.widgets.layouts import row

if TYPE_CHECKING:
    from helagui.gui.state.jobs import Jobs

SHOWN_AFTER_SECONDS = 0.4


class _Meter(QWidget):
    """Some words, a bar and a way to end the work. Hidden while there is none."""

    def __init__(self, symbol: str, hint: str) -> None:
        super().__init__()
        self.text = label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(110)
        self.end = Button("", self.finish, symbol, "flat", hint)
        self.setLayout(row(self.text, self.bar, self.end))
        self.setContentsMargins(16, 0, 0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.hide()
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()

    def show_progress(self, text: str, done: int, total: int) -> None:
        self.text.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, 430))
        self.bar.setVisible(total > 0)
        self.bar.setValue(100 * done // max(total, 1))
        self.setVisible(bool(text))

    def refresh(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError


class Activity(_Meter):
    """The newest titled work among an object's workers."""

    def __init__(self, owner: QObject) -> None:
        super().__init__("close", "Cancel")
        self._owner = owner
        self._seen: dict[tuple[str, int], deque[tuple[float, int]]] = {}

    def current(self) -> Worker | None:
        started = time.monotonic() - SHOWN_AFTER_SECONDS
        busy = [
            w for w in Worker.working if w.title and w.since < started and _is_below(w, self._owner)
        ]
        return max(busy, key=lambda worker: worker.since, default=None)

    def refresh(self) -> None:
        stage, done, total = worker.progress if (worker := self.current()) else ("", 0, 0)
        left = self._time_left(stage, done, total)  # Also when idle, which forgets earlier work.
        self.show_progress(stage + _count(done, total) + left if stage else "", done, total)

    def _time_left(self, stage: str, done: int, total: int) -> str:
        """From the last ten seconds or so, as cached images may come all at once."""
        now, seen = time.monotonic(), self._seen.setdefault((stage, total), deque(maxlen=50))
        if not total:
            self._seen.clear()
            return ""
        seen.append((now, done))
        then, before = seen[0]
        if now - then < 5 or done <= before:
            return ""
        return f", {duration((total - done) * (now - then) / (done - before))} left"

    def finish(self) -> None:
        if worker := self.current():
            worker.stop()


class RunMeter(_Meter):
    def __init__(self) -> None:
        super().__init__("stop", "Stop the run and keep it")
        self.jobs: Jobs | None = None

    def refresh(self) -> None:
        statuses = self.jobs.statuses if self.jobs else {}
        going = [(run, status) for run, status in statuses.items() if status.state == "running"]
        if self.jobs is None or not going:
            self.hide()
            return
        self._run, status = going[0]
        more = sum(other.is_pending for other in statuses.values()) - 1
        text = f"{self.jobs.titles[self._run][:45]}: {status.summary}"
        if more:
            text += f" (+{more} more)"
        self.show_progress(text, status.step, status.steps)

    def finish(self) -> None:
        self._run.ask("stop")


class StatusBar(QStatusBar):
    def __init__(self, owner: QObject) -> None:
        super().__init__(sizeGripEnabled=False)
        self.setMinimumHeight(32)
        self.activity = Activity(owner)
        self.run = RunMeter()
        self.device = label(role="muted")
        self.device.setContentsMargins(8, 0, 8, 0)
        for widget in (self.activity, self.run, self.device):
            self.addPermanentWidget(widget)


def _count(done: int, total: int) -> str:
    if total:
        return f": {done:,} of {total:,}"
    return f": {done:,}" if done else "…"


def _is_below(child: QObject | None, owner: QObject) -> bool:
    return child is not None and (child is owner or _is_below(child.parent(), owner))
