"""Starting and ending the application."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from helagui import __version__
from helagui.gui.shell import start_up
from helagui.gui.shell.window import Window
from helagui.gui.widgets.theme import resource, theme


def create() -> tuple[QApplication, Window]:
    app = QApplication(["helagui"])
    app.setApplicationName("helagui")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("helagui")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    theme().apply()
    window = Window()
    start_up.prepare(window, window.is_unwatched)
    return app, window


def run(path: Path | None, as_pile: bool = False) -> int:
    app, window = create()
    sys.excepthook = lambda _kind, error, _trace: window.show_failure(error)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.leave))
    room = window.screen().availableSize()
    if window.width() > room.width() or window.height() >= room.height():  # It has a title bar too.
        window.showMaximized()
    window.show()
    QTimer.singleShot(0, lambda: window.start(path, as_pile))
    return app.exec()
