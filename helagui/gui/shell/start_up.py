"""What makes the window appear soon, and keeps it moving while torch loads.

Each trick is here because benchmarks/start_up.py, which switches them off in turn, shows its worth.
"""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from helagui.gui.state import torch_loading
from helagui.gui.state.lazy_module import LazyModule

# The welcome view needs none of these, and they take longer to import than all that it does need.
DEFERRED = (
    "helagui.core.projects.starting",
    "helagui.gui.shell.data_dialog",
    "helagui.gui.shell.workspace",
)
if TYPE_CHECKING:
    from helagui.core.projects import starting as starting
    from helagui.gui.shell import data_dialog as data_dialog
    from helagui.gui.shell import workspace as workspace
else:
    starting, data_dialog, workspace = map(LazyModule, DEFERRED)

SWITCH_SECONDS = 0.0001
HEAD_START_SECONDS = 1.0
thumbnails_shown = threading.Event()
"""Clear while a project that was named at launch has yet to show its first images."""
thumbnails_shown.set()


def prepare(owner: QObject, unwatched: Callable[[], bool]) -> None:
    """`unwatched` says whether a pause would go unnoticed just now."""
    # Python hands the interpreter between threads every 5 ms; a paint needs it many times over.
    sys.setswitchinterval(SWITCH_SECONDS)
    torch_loading.preparations[:] = [wait_for_thumbnails, open_torch_libraries]
    # For correctness: collecting on a worker would destroy Qt objects on the wrong thread.
    # The timer also lets Python run its signal handlers while Qt waits for events.
    gc.disable()
    collector = QTimer(owner, interval=250)
    collector.timeout.connect(lambda: collect_garbage(unwatched()))
    collector.start()


def import_deferred() -> None:
    """For a worker, once the window shows."""
    for name in DEFERRED:
        import_module(name)


def wait_for_thumbnails() -> None:
    """Where processors are scarce, importing torch would hold up a project's first thumbnails."""
    thumbnails_shown.wait(HEAD_START_SECONDS)
    thumbnails_shown.set()


@cache
def open_torch_libraries() -> None:
    """An import stops every thread while it opens a shared library, and torch's are huge.

    A call through ctypes stops none, and the import then finds them open.
    """
    if sys.platform == "linux" and (spec := find_spec("torch")) and spec.origin:
        folder = Path(spec.origin).with_name("lib")
        with torch_loading.importing:  # A second caller would stop every thread, in CDLL.
            dlopen = ctypes.CDLL(None).dlopen
            dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL)
            dlopen(bytes(folder / "libtorch.so"), os.RTLD_NOW)


def collect_garbage(unwatched: bool) -> None:
    """A full pass takes a tenth of a second, so it waits until nobody is looking, if it can."""
    young, _, middle_passes = gc.get_count()
    if middle_passes > (20 if unwatched else 2000):
        gc.collect()
    elif young > 1000:
        gc.collect(1)
