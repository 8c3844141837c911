"""What commands need of a project, without the lock that a window takes on it."""

from pathlib import Path

from helagui.core.base.home import projects_folder
from helagui.core.projects.state import (
    FILE,
    Choices,
    State,
)


def project_folder(path: Path | None) -> Path:
    """For commands: the given project, or the one we are in, or the default one."""
    return path or (Path.cwd() if Path(FILE).exists() else projects_folder() / "Default")


def working_project(path: Path | None) -> Path:
    """The same, made if need be, so that the window can open what commands keep there."""
    folder = project_folder(path)
    if not (folder / FILE).exists():
        State().save(folder / FILE)
    return folder


def read_support(folder: Path) -> tuple[dict[str, list[str]], Choices]:
    """A project's classes and choices, without opening it for change."""
    state = State.read(folder / FILE)
    classes = state.labels.classes.items()
    choices = state.choices.within(folder)
    return {n: [str(folder.absolute() / e.file) for e in own] for n, own in classes}, choices
