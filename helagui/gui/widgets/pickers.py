"""File dialogs. Each returns nothing if the user cancels."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from helagui.core.base.files import free_name, safe_name
from helagui.core.base.home import prefer, preferences
from helagui.gui.widgets.notices import ask

TABLES = {".csv": "CSV", ".xlsx": "Excel", ".md": "Markdown", ".tex": "LaTeX", ".json": "JSON"}


def pick_folder(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, str(_last_folder())))


def pick_files(parent: QWidget, title: str, kinds: str = "") -> list[str]:
    names = QFileDialog.getOpenFileNames(parent, title, str(_last_folder()), kinds)[0]
    _remembered(names[0] if names else "")
    return names


def pick_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    return _remembered(QFileDialog.getOpenFileName(parent, title, str(_last_folder()), kinds)[0])


def pick_target(parent: QWidget, name: str, formats: Mapping[str, str]) -> Path | None:
    """A file to write. If it exists, the user has agreed to replace it."""
    kinds = {f"{title} (*{suffix})": suffix for suffix, title in formats.items()}
    suggestion = _last_folder() / (safe_name(name) + next(iter(formats)))
    chosen, kind = QFileDialog.getSaveFileName(parent, "Save as", str(suggestion), ";;".join(kinds))
    if (path := _remembered(chosen)) is None or path.suffix.lower() in formats:
        return path
    path = Path(chosen + kinds[kind])  # Not the name that the dialog would have asked about.
    return path if not path.exists() or ask(parent, f"Replace {path.name}?", ["Replace"]) else None


def pick_new_folder(parent: QWidget, name: str) -> Path | None:
    """A folder that does not exist yet, inside one that the user chooses."""
    place = pick_folder(parent, f"Where should the folder “{name}” be made?")
    return place and free_name(place / safe_name(name))


def reveal(folder: Path) -> None:
    """In the system's file manager."""
    folder.mkdir(parents=True, exist_ok=True)
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def _last_folder() -> Path:
    return Path(preferences().last_folder or Path.home())


def _remembered(name: str) -> Path | None:
    """The next dialog opens beside what was chosen."""
    if not name:
        return None
    with suppress(OSError):
        prefer(last_folder=str(Path(name).parent))
    return Path(name)
