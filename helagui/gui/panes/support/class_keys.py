"""Typing a class's number, which may have more than one digit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.state.session import Session
from helagui.gui.widgets.basics import on_key

PAUSE_MS = 700
Take = Callable[[str], object]


class ClassKeys(QObject):
    """A number is taken at once unless it could be the start of another class's."""

    def __init__(self, pane: QWidget, session: Session, aim: Callable[[], Take | None]) -> None:
        """At a number's first digit, `aim` says what is to be done with the class, if anything."""
        super().__init__(pane)
        self.session, self._aim = session, aim
        self._number = 0
        self._take: Take | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self.finish)
        for digit in range(10):  # Also for a selection made in the map beside the pane.
            on_key(pane, str(digit), partial(self.press, digit), Qt.ShortcutContext.WindowShortcut)
        session.selection.changed.connect(self.finish)

    def press(self, digit: int) -> None:
        if self._take is None:
            self._number, self._take = 0, self._aim()
        if self._take is None:
            return
        self._number = 10 * self._number + digit
        if 0 < 10 * self._number <= len(self.session.project.labels.classes):
            self.session.announced.emit(f"Class {self._number}…")
            self._pause.start()
        else:
            self.finish()

    def finish(self) -> None:
        take, self._take = self._take, None
        self._pause.stop()
        names = [NONE_OF_THESE, *self.session.project.labels.classes]
        if take and self._number < len(names):
            take(names[self._number])
        elif take:
            self.session.announced.emit(f"There is no class {self._number}.")
