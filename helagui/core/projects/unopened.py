"""What commands need of a project, without the lock that a window takes on it."""

from pathlib import Path

from helagui.core.base.home import projects_folder
from helagui.core.projects.state import FILE, Choices, State, read_queries


def project_folder(path: Path | None) -> Path:
    """The given project, by path or by name; or the one we are in, or the default one."""
    if path and not path.exists() and (projects_folder() / path / FILE).exists():
        return projects_folder() / path
    return path or (Path.cwd() if Path(FILE).exists() else projects_folder() / "Default")


def working_project(path: Path | None) -> Path:
    """The same, made if need be, so that the window can open what commands keep there."""
    folder = project_folder(path)
    if not (folder / FILE).exists():
        State().save(folder / FILE)
    return folder


def read_support(folder: Path) -> tuple[dict[str, list[str]], list[str], Choices]:
    """A project's classes, queries and choices."""
    folder = folder.absolute()
    state = State.read(folder / FILE)
    labels = state.labels
    classes = {name: [str(folder / e.file) for e in own] for name, own in labels.classes.items()}
    listed = read_queries(folder, labels.queries)
    queries = [str(folder / file) for file in labels.unlabelled(listed)]
    return classes, queries, state.choices.within(folder)
