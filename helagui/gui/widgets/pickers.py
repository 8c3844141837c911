"""File dialogs. Each returns nothing if the user cancels."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from helagui.core.base.files import free_name, safe_name

TABLES = {".csv": "CSV", ".xlsx": "Excel", ".md": "Markdown", ".tex": "LaTeX", ".json": "JSON"}


def pick_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def pick_files(parent: QWidget, title: str, kinds: str = "") -> list[str]:
    return QFileDialog.getOpenFileNames(parent, title, filter=kinds)[0]


def pick_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, filter=kinds)[0]
    return Path(name) if name else None


def pick_target(parent: QWidget, name: str, formats: Mapping[str, str]) -> Path | None:
    """A file to write. The dialog has asked before naming one that exists."""
    kinds = {f"{title} (*{suffix})": suffix for suffix, title in formats.items()}
    suggestion = safe_name(name) + next(iter(formats))
    chosen, kind = QFileDialog.getSaveFileName(parent, "Save as", suggestion, ";;".join(kinds))
    if not chosen:
        return None
    # With an extension added, it is not the name that the dialog asked about.
    return (
        Path(chosen)
        if Path(chosen).suffix.lower() in formats
        else free_name(Path(chosen + kinds[kind]))
    )


def pick_new_folder(parent: QWidget, name: str) -> Path | None:
    """A folder that does not exist yet, inside one that the user chooses."""
    place = pick_folder(parent, f"Where should the folder “{name}” be made?")
    return place and free_name(place / safe_name(name))
