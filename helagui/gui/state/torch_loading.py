"""Importing torch, which takes seconds, on whichever worker first needs it."""

import threading
from collections.abc import Callable
from importlib import import_module

importing = threading.Lock()
"""Two threads importing torch at once can each see it half made, so they take turns."""
preparations: list[Callable[[], object]] = []
"""What the application wants done first, on the same thread."""


def load_torch() -> None:
    for prepare in preparations:
        prepare()
    with importing:
        import_module("helagui.gui.state.computing")
