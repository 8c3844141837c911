"""Importing torch takes seconds. This keeps the window and its pictures moving meanwhile."""

import ctypes
import os
import sys
import threading
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

HEAD_START_SECONDS = 1.0

may_load = threading.Event()
"""Cleared while a project's first thumbnails load, which the import would slow severalfold."""
may_load.set()
_importing = threading.Lock()


def load_torch() -> None:
    """Two threads importing torch at once can each see it half made, so they take turns."""
    may_load.wait(HEAD_START_SECONDS)
    may_load.set()
    with _importing:
        _open_libraries()
        import_module("helagui.gui.state.computing")


@cache
def _open_libraries() -> None:
    """An import stops every thread while it opens a shared library, and torch's are huge.

    A call through ctypes stops none, and the import then finds them open.
    """
    if sys.platform == "linux" and (spec := find_spec("torch")) and spec.origin:
        folder, dlopen = Path(spec.origin).with_name("lib"), ctypes.CDLL(None).dlopen
        dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL)
        dlopen(bytes(folder / "libtorch.so"), os.RTLD_NOW)
