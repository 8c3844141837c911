"""Qt aborts the whole process when a system library is missing, so look before starting it."""

import ctypes
import os
import shutil
import sys

from helagui.core.base.errors import UserError

_MANAGERS = {
    "apt-get": "sudo apt-get install -y",
    "dnf": "sudo dnf install -y",
    "pacman": "sudo pacman -S",
}
# Each library, and its package under each of the managers above.
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
_FOR_X11 = {
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
}


def missing_libraries(x11: bool = True) -> str:
    """The line that installs what Qt lacks here, with a sentence before it; empty if nothing."""
    needed = (_ALWAYS | _FOR_X11 if x11 else _ALWAYS) if sys.platform == "linux" else {}
    missing = {name: packages for name, packages in needed.items() if not _loads(name)}
    if not missing:
        return ""
    for column, (manager, command) in enumerate(_MANAGERS.items()):
        if shutil.which(manager):
            packages = " ".join(dict.fromkeys(row[column] for row in missing.values()))
            return (
                f"The window needs some system libraries. Install them with:\n\n{command} "
                f"{packages}"
            )
    return f"The window needs these system libraries: {', '.join(missing)}."


def display_problem() -> str:
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if problem := missing_libraries(x11=platform in ("", "xcb")):
        return problem
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        return "There is no display for the window. Every command works without one: helagui --help"
    return ""


def require_display() -> None:
    if problem := display_problem():
        raise UserError(problem)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
