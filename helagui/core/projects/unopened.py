"""Where commands keep their runs and results, without the lock that a window takes on a project."""

from pathlib import Path

from helagui.core.base.home import projects_folder
from helagui.core.data.layouts.folders import is_clutter, is_project
from helagui.core.projects.state import FILE, State


def project_folder(path: Path | None) -> Path:
    """The given project, by path or by name; or the one we are in, or the default one."""
    if path is None:
        return Path.cwd() if is_project(Path.cwd()) else projects_folder() / "Default"
    is_named = not path.exists() and (projects_folder() / path / FILE).exists()
    return projects_folder() / path if is_named else path


def working_project(path: Path | None) -> Path:
    """The same, to write in. A new folder is made a project, so that the window can open it.

    A folder of other files gets the runs and results that were asked for, and stays what it was.
    """
    folder = project_folder(path)
    if is_project(folder):
        State.read(folder / FILE)  # Refuses one of a newer format.
    elif not holds_other_files(folder):
        State().save(folder / FILE)
    return folder


def holds_other_files(folder: Path) -> bool:
    names = [path.name for path in folder.iterdir()] if folder.exists() else []
    return any(not is_clutter(name) and name not in ("runs", "results") for name in names)
