import gc

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from helagui.gui.shell.window import Window
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.theme import theme


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)


@pytest.fixture
def window(qtbot, home):
    """A window that must close without leaving a thread behind or anything in the log."""
    gc.disable()  # As in the app: only this thread may collect Qt objects.
    theme().apply()
    window = Window()
    window.show()
    window.activateWindow()
    yield window
    if window.workspace:
        for run in window.workspace.jobs.active:
            run.ask("cancel")
    window.leave()
    assert not Worker.working
    window.deleteLater()
    qtbot.wait(10)
    gc.collect()
    gc.enable()
    log = home / "logs/helagui.log"
    assert not log.exists(), log.read_text()


@pytest.fixture
def open_workspace(window, wait):
    """Opens a data set, or an empty project, with the encoder that needs no download."""
    from helagui.core.projects.project import Project

    def open_(source=None):
        project = Project.new("test")
        project.choose(data=source, encoder="pixels")
        project.close()
        window.start(project.folder)
        wait(lambda: window.workspace and window.workspace.session.encoder)
        wait(lambda: not source or window.workspace.session.checked_dataset)
        return window.workspace

    return open_


@pytest.fixture
def click(qtbot):
    def click(button):
        assert button.isEnabled(), button.toolTip()
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    return click


@pytest.fixture
def pick():
    """Chooses an entry of a drop-down list, as a user would."""

    def pick(choice, key):
        choice.show_key(key)
        choice.activated.emit(choice.currentIndex())

    return pick


@pytest.fixture
def drop():
    """Sends a widget the events of a real drop, of paths or of any data."""

    def drop(widget, data):
        if not isinstance(data, QMimeData):
            paths, data = data, QMimeData()
            data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        state = (
            Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
        place = QPoint(5, 5)
        for event in (
            QDragEnterEvent(place, *state),
            QDragMoveEvent(place, *state),
            QDropEvent(QPointF(place), *state),
        ):
            QApplication.sendEvent(widget, event)
            assert event.isAccepted()
        assert event.dropAction() == Qt.DropAction.CopyAction

    return drop


@pytest.fixture
def answer_dialogs(monkeypatch):
    """The next file dialogs return this path."""

    def answer(path):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        return path

    return answer


@pytest.fixture
def coloured():
    """How many of a widget's painted pixels are far from grey."""

    def count(widget):
        image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3]
        return int((np.ptp(pixels, axis=1) > 60).sum())

    return count


@pytest.fixture
def settle(window, wait, qtbot):
    def settle():
        qtbot.wait(20)
        wait(lambda: not Worker.working)

    return settle


@pytest.fixture
def press(window, wait):
    """Keys go to whatever has the focus."""

    def press(*keys):
        for key in keys:
            if not (popup := QApplication.activePopupWidget()):
                window.activateWindow()  # With no window manager, a popup does not give it back.
                wait(window.isActiveWindow)
            target = (popup.focusWidget() or popup) if popup else QApplication.focusWidget()
            pressed = QKeySequence(key)[0]
            if len(key) == 1:
                QTest.keyClick(target, key)
            else:
                QTest.keyClick(target, pressed.key(), pressed.keyboardModifiers())

    return press


@pytest.fixture
def answer_questions(monkeypatch):
    """The next message boxes get the button with this text. Returns what they ask."""

    def answer(text):
        asked = []

        def choose(box):
            asked.append(box.text())
            next(button for button in box.buttons() if text in button.text()).click()

        monkeypatch.setattr(QMessageBox, "exec", choose)
        return asked

    return answer
