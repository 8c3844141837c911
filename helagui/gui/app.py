"""Starting and ending the application."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from helagui import __version__
from helagui.gui.theme import resource, theme
from helagui.gui.window import Window


def create() -> tuple[QApplication, Window]:
    app = QApplication(["helagui"])
    app.setApplicationName("helagui")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("helagui")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    theme().apply()
    share_the_interpreter(app)
    return app, Window()


def share_the_interpreter(app: QApplication) -> None:
    # Python hands the interpreter between threads every 5 ms; a paint needs it many times over.
    sys.setswitchinterval(0.0005)
    # Collecting on a worker would destroy Qt objects on the wrong thread, so this one does it all.
    # The timer also lets Python run its signal handlers while Qt waits for events.
    gc.disable()
    collector = QTimer(app, interval=250)
    collector.timeout.connect(_collect)
    collector.start()


def run(path: Path | None) -> int:
    app, window = create()
    sys.excepthook = lambda _kind, error, _trace: window.show_failure(error)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.leave))
    window.show()
    QTimer.singleShot(30, lambda: window.start(path))
    return app.exec()


def _collect() -> None:
    """A full pass takes a tenth of a second, so it waits until the user is in another program.

    A burst of new objects, as when torch loads, is set aside unexamined.
    """
    young, _, middle_passes = gc.get_count()
    if young > 100_000:
        gc.freeze()
    elif middle_passes > 20 and QApplication.activeWindow() is None:
        gc.collect()
    elif young > 1000:
        gc.collect(1)
