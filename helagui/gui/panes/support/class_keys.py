"""Typing a class's number, which may have more than one digit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.state.session import Session
from helagui.gui.widgets.basics import on_key

PAUSE_MS = 700
ENDING = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
RETRACTING = (Qt.Key.Key_Escape, Qt.Key.Key_Backspace, Qt.Key.Key_Delete)
Take = Callable[[str], object]


class ClassKeys(QObject):
    """A number is taken at once unless it could be the start of another class's."""

    def __init__(
        self,
        pane: QWidget,
        session: Session,
        aim: Callable[[], Take | None],
        numbered: Callable[[], list[str]],
    ) -> None:
        """At a number's first digit, `aim` says what is to be done with the class, if anything.

        `numbered` gives the classes that 1, 2 and so on stand for.
        """
        super().__init__(pane)
        self.session, self._aim, self._numbered = session, aim, numbered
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
        if 0 < 10 * self._number <= len(self._numbered()):
            self.session.announced.emit(f"Class {self._number}… Type another digit, or Enter.")
            _application().installEventFilter(self)
            self._pause.start()
        else:
            self.finish()

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        """While a number waits, Enter and Undo are about that number and nothing else."""
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        retracts = event.key() in RETRACTING or event.matches(QKeySequence.StandardKey.Undo)
        if not (retracts or event.key() in ENDING):
            return False
        event.accept()  # So that no shortcut gets it, and it comes again as a key press.
        if event.type() == QEvent.Type.KeyPress:
            if retracts:
                self._take = None
                self.session.announced.emit("")
            self.finish()
        return True

    def finish(self) -> None:
        take, self._take = self._take, None
        self._pause.stop()
        _application().removeEventFilter(self)
        names = [NONE_OF_THESE, *self._numbered()]
        if take and self._number < len(names):
            take(names[self._number])
        elif take:
            self.session.announced.emit(f"There is no class {self._number}.")


def _application() -> QCoreApplication:
    application = QCoreApplication.instance()
    assert application
    return application
