"""Keeping commands out of the projects, sweeps and runs of a later helagui."""

from pathlib import Path

from helagui.core.projects.state import FILE, State
from helagui.core.projects.unopened import project_folder, working_project
from helagui.core.runs.folder import Run, runs_below
from helagui.core.runs.records import refuse_newer


def refuse_newer_folder(folder: Path) -> None:
    """Before writing in a folder: it, those around it and the runs in it must be of our format."""
    folder = folder.resolve()
    for place in (folder, *folder.parents):
        refuse_newer(place / FILE, State)
    for run in (*runs_below(folder), *map(Run, folder.parents)):
        run.refuse_newer()


def writable_project(path: Path | None) -> Path:
    """The project that a command keeps its work in, unless that lies in something newer."""
    refuse_newer_folder(project_folder(path))
    return working_project(path)
