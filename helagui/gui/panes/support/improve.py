"""Improve: one button, the run as it learns, and then what it changed."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from helagui.core.runs.improvements import SECOND_ENCODER
from helagui.gui.panes.common.run_plots import TRAINING, RunPlots
from helagui.gui.state.improving import Improving
from helagui.gui.widgets.basics import Button, NumberBox, label, on_key
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Notice, Placeholder, ask
from helagui.gui.widgets.theme import theme
from helagui.gui.widgets.tiles import Mark

INVITATION = (
    "Improve trains on your examples and on the unlabelled queries, for a few minutes, while you "
    "go on labelling. It never learns from blind answers, so give some in “How good is it?” to see "
    "whether it helped. One click goes back."
)
DOWNLOAD = (
    "Improve does best with a second encoder, SigLIP, which is a download of {} MB from "
    "huggingface.co. Without a GPU, new images then take about five times as long to sort."
)
GOING = "You can go on labelling. The map shows the examples, and the guesses that it is taught."


class ImproveView(QWidget):
    epochs_changed = Signal()
    """There is something else in `snapshots`."""
    wanted = Signal()

    def __init__(self, improving: Improving) -> None:
        super().__init__()
        self.improving, session = improving, improving.session
        self.snapshots: list[Path] = []
        """Of a run that is going, while this is in sight."""
        self.button = Button(
            "Improve", self._press, "auto-fix", hint="Train on your own images (Ctrl+I)"
        )
        self.button.setShortcut("Ctrl+I")
        self.button.setCheckable(True)  # It stands in for this view's tab.
        hint = "Choose how long Improve may take, before it starts (Ctrl+Shift+I)"
        self.prepare = Button("", self._ask_for_minutes, "timer-outline", "flat", hint)
        # A button's own shortcut waits a moment, in which a digit would label an image.
        on_key(self.prepare, "Ctrl+Shift+I", self.prepare.click, Qt.ShortcutContext.WindowShortcut)
        self.heading, self.note = label(role="figure"), label(wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.stop = Button("Stop", improving.stop, "stop", hint="It can be resumed")
        self.resume = Button("Resume", improving.resume, "play")
        self.use = Button("Use it", improving.use, "check")
        self.back = Button(
            "Go back", improving.go_back, "undo", hint="To the classifier from before this run"
        )
        self.minutes = NumberBox("Minutes for the next run", 1, 600, self._set_minutes)
        self.minutes.setValue(improving.minutes)
        self.minutes.setSuffix(" min")
        for key in ("Return", "Enter"):
            on_key(self.minutes, key, self._start_for_minutes)
        self.plots = RunPlots(improving.jobs.titles, {"Loss": (0, 0, 1), TRAINING: (0, 1, 1)})
        self.caption = label(role="heading")
        self.changed = Grid(
            session.selection, session.thumbnails, "Changed images", 104, self._mark, captions=True
        )
        self.changed.set_side(104, lines=2)
        content = column(
            row(self.heading, None, self.stop, self.resume, self.use, self.back),
            self.progress,
            self.note,
            self.plots,
            self.caption,
            self.changed,
        )
        content.setStretchFactor(self.plots, 2)
        content.setStretchFactor(self.changed, 3)
        self.placeholder = Placeholder(boxed(content), "auto-fix")
        self.notice = Notice()
        for worker in (improving.starter, improving.comparer):
            self.notice.follow(worker)
        self.again = Button("Improve again", improving.start, "auto-fix")
        budget = row("A run may take up to", self.minutes, None, self.again)
        self.setLayout(column(self.notice, self.placeholder, budget, grow=self.placeholder))
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self._follow_run)
        improving.changed.connect(self.refresh)
        improving.download_wanted.connect(self._ask_to_download)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self.button.setChecked(True)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self.button.setChecked(False)
        self._follow_run()

    def refresh(self) -> None:
        improving = self.improving
        for button in (self.button, self.prepare):
            button.disable_because(improving.obstacle)
        if not self.isVisible():
            return
        status, changes, is_going = improving.status, improving.changes, improving.is_going
        self.again.setVisible(status is not None and not is_going)
        if status is None and not is_going:
            steps = {} if improving.obstacle else {"Improve": improving.start}
            self.placeholder.say(f"{INVITATION} {improving.obstacle}".strip(), steps)
            return
        self.placeholder.say()
        improving.compare()
        self.heading.setText(self._heading())
        self.note.setText(self._note())
        self.stop.setVisible(is_going)
        self.resume.setVisible(not is_going and bool(status and status.state != "finished"))
        self.use.setVisible(improving.has_result and not improving.is_in_use)
        self.back.setVisible(improving.is_in_use and not is_going)
        self.progress.setVisible(is_going)
        is_counting = bool(status and status.state == "running" and not status.message)
        self.progress.setMaximum(status.steps if status and is_counting else 0)
        self.progress.setValue(status.step if status else 0)
        self.caption.setText(changes.summary if changes else "")
        self.changed.show_images(changes.changed if changes else [])
        for part in (self.caption, self.changed):
            part.setVisible(changes is not None)
        self._follow_run()

    def _heading(self) -> str:
        improving, status = self.improving, self.improving.status
        if improving.is_going or status is None:
            return "Improving…"
        if status.state == "finished":
            return "Finished, and in use" if improving.is_in_use else "Finished, but not in use"
        return "It failed" if status.state == "failed" else "Stopped"

    def _note(self) -> str:
        improving, status = self.improving, self.improving.status
        if status is None or improving.starter.busy:
            return "Starting"
        if improving.is_going:
            return f"{status.summary}. {GOING}"
        notes = [status.message]
        if status.state != "finished" and improving.has_result:
            notes.append("It has learnt from the pile, and tuning counts once it is finished.")
        if improving.has_result:
            notes.append(improving.changes.verdict if improving.changes else "Comparing…")
        return " ".join(filter(None, notes))

    def _follow_run(self) -> None:
        run, snapshots = self.improving.run, []
        if run and self.isVisible():
            self.plots.show_runs({run: theme()["accent"]})
            snapshots = run.snapshots() if self.improving.is_going else []
        if snapshots != self.snapshots:
            self.snapshots = snapshots
            self.epochs_changed.emit()

    def _press(self) -> None:
        """It shows the last run instead, if that had the same examples."""
        if self.improving.has_new_examples:
            self.improving.start()
        self.wanted.emit()
        self.button.setChecked(True)

    def _ask_for_minutes(self) -> None:
        self.wanted.emit()
        self.minutes.setFocus()
        self.minutes.selectAll()

    def _start_for_minutes(self) -> None:
        self.minutes.interpretText()
        self.improving.start()
        self.setFocus()

    def _set_minutes(self, minutes: int) -> None:
        self.improving.minutes = minutes

    def _ask_to_download(self, megabytes: int) -> None:
        answers = {f"Download {megabytes} MB": SECOND_ENCODER, "Improve without it": ""}
        if answer := ask(self, DOWNLOAD.format(megabytes), list(answers)):
            self.improving.start_with(answers[answer])

    def _mark(self, ref: str) -> Mark:
        changes = self.improving.changes
        if changes is None or ref not in changes.after:
            return Mark()
        was, now = changes.before[ref], changes.after[ref]
        return Mark(now, f"{now} (was {was})")
