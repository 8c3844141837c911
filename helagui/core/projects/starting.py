"""What to do with whatever a user opens or drops: which project, and what goes in it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from statistics import median
from typing import NamedTuple

from helagui.core.base.errors import UserError
from helagui.core.base.home import prefer, preferences
from helagui.core.data.catalogue import SAMPLES
from helagui.core.data.labelling import UnclearColumns
from helagui.core.data.layouts.folders import find_images, from_class_folders, is_project
from helagui.core.data.layouts.recognition import Unlabelled, read_layout
from helagui.core.data.layouts.table_files import TABLE_SUFFIXES
from helagui.core.data.sources import Source
from helagui.core.projects.contents import Contents
from helagui.core.projects.project import Project
from helagui.core.projects.state import FILE, State

FEW_A_CLASS, FEW_IN_ALL = 20, 1000


class Start(NamedTuple):
    project: Project
    classes: Sequence[str] = ()
    """Paths still to be added as classes."""
    queries: Sequence[str] = ()
    may_be_pile: Sequence[str] = ()
    """Paths whose folders were taken for classes, though they could be patients or days."""


def start_from_pile(paths: Sequence[str]) -> Start:
    """As queries, whatever folders they are in."""
    first = Path(os.path.abspath(paths[0]))
    if not first.exists():
        raise UserError(f"{first} does not exist.")
    if is_project(first):
        return Start(Project(first))
    name = first.parent.name
    if len(paths) == 1 and (first.is_dir() or first.suffix.lower() == ".zip"):
        name = first.name if first.is_dir() else first.stem
    return Start(Project.new(name), queries=paths)


def start_from_paths(paths: Sequence[str]) -> Start:
    """A few labelled images become a support set, many a data set, and unlabelled ones queries."""
    start = _by_layout(paths)
    project, first = start.project, Path(paths[0]).absolute()
    is_by_folders = first.suffix.lower() == ".zip" or (first.is_dir() and not is_project(first))
    is_unused = not (project.labels.classes or project.listed_queries or project.runs.exists())
    if is_by_folders and is_unused and not start.queries:
        return start._replace(may_be_pile=paths)
    return start


def _by_layout(paths: Sequence[str]) -> Start:
    first = Path(paths[0]).absolute()
    folder = first.parent if first.name == FILE else first
    if is_project(folder) or first.name == FILE or _is_damaged(folder):
        return Start(Project(folder))
    if not first.exists():
        raise UserError(f"{first} does not exist.")
    if not (first.is_dir() or first.suffix.lower() in (".zip", *TABLE_SUFFIXES)):
        return Start(Project.new(first.parent.name), queries=paths)
    if len(paths) > 1:
        return Start(Project.new(first.parent.name), classes=paths)
    if first.is_dir() and _is_large_data_set(first):
        return start_from_data(Source(root=str(first)))
    try:
        sizes = [len(members) for members in read_layout(first).members.values()]
    except Unlabelled:
        sizes = []
    except UnclearColumns as table:  # Whichever takes it asks for them.
        if len(table.rows) > FEW_IN_ALL:
            return start_from_data(Source(root=str(first)))
        return Start(Project.new(first.stem), classes=paths)
    if len(sizes) < 2:
        return Start(Project.new(first.stem), queries=paths)
    if median(sizes) < FEW_A_CLASS and sum(sizes) <= FEW_IN_ALL:
        return Start(Project.new(first.stem), classes=paths)
    return start_from_data(Source(root=str(first)))


def _is_damaged(folder: Path) -> bool:
    """It has been open as a project, so the user should hear why it does not open now."""
    return (folder / FILE).is_file() and (folder / ".lock").exists()


def _is_large_data_set(folder: Path) -> bool:
    """Told from its first classes, without waiting for the rest to be listed."""
    some = from_class_folders(folder.name, find_images(folder, FEW_IN_ALL))
    return len(some.members) > 1 and len(some.items) > FEW_IN_ALL


def start_from_data(source: Source) -> Start:
    """The recent project on this data, or a new one."""
    for folder in map(Path, preferences().recent):
        try:
            if source.has_images_of(State.read(folder / FILE).choices.data):
                return Start(Project(folder))
        except (OSError, UserError):
            continue
    project = Project.new(source.title)
    project.choose(data=source, encoder="pixels" if source.name in SAMPLES else "")
    return Start(project)


def made_from(path: str) -> Path | None:
    """The latest recent project that took examples or queries from this folder."""
    inside = os.path.join(os.path.abspath(path), "")
    for folder in map(Path, preferences().recent):
        with suppress(OSError, UserError):
            project = Contents(folder)
            if Source(root=os.path.abspath(path)).has_images_of(project.choices.data):
                return None  # A data set goes back to its project unasked.
            refs = chain(project.origins, project.listed_queries)
            if any(ref.startswith(inside) and project.stored(ref) == ref for ref in refs):
                return folder
    return None


def remember(project: Project) -> None:
    prefer(recent=tuple(dict.fromkeys([str(project.folder), *preferences().recent]))[:12])
