"""Starting and ending the application."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from helagui import __version__
from helagui.gui.shell.window import Window
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.theme import resource, theme


def create() -> tuple[QApplication, Window]:
    app = QApplication(["helagui"])
    app.setApplicationName("helagui")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("helagui")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    theme().apply()
    window = Window()
    share_the_interpreter(window)
    return app, window


def share_the_interpreter(window: Window) -> None:
    # Python hands the interpreter between threads every 5 ms; a paint needs it many times over.
    sys.setswitchinterval(0.0001)
    # Collecting on a worker would destroy Qt objects on the wrong thread, so this one does it all.
    # The timer also lets Python run its signal handlers while Qt waits for events.
    gc.disable()
    collector = QTimer(window, interval=250)
    collector.timeout.connect(lambda: _collect(window))
    collector.start()


def run(path: Path | None) -> int:
    app, window = create()
    sys.excepthook = lambda _kind, error, _trace: window.show_failure(error)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.leave))
    room = window.screen().availableSize()
    if window.width() > room.width() or window.height() >= room.height():  # It has a title bar too.
        window.showMaximized()
    window.show()
    QTimer.singleShot(30, lambda: window.start(path))
    return app.exec()


def _collect(window: Window) -> None:
    """A full pass takes tenths of a second, so it waits until nobody is looking, if it can.

    A burst of new objects, as when torch loads, is set aside unexamined.
    """
    young, _, middle_passes = gc.get_count()
    unwatched = window.isMinimized() or not (window.workspace or Worker.working)
    if young > 100_000:
        gc.freeze()
    elif middle_passes > (20 if unwatched else 2000):
        gc.collect()
    elif young > 1000:
        gc.collect(1)
