"""Adding dropped images to a project, in the background and in order."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from helagui.core.base.errors import UserError, listing
from helagui.core.data.dataset import Remark
from helagui.core.data.imports import Classes, gather_images, gather_queries, with_more_pages
from helagui.core.data.labelling import Labelling, Nesting, UnclearColumns
from helagui.core.data.support_sets import SupportSet, gather_support
from helagui.core.images.identity import digests
from helagui.core.images.loading import display_name
from helagui.core.images.refs import Refs
from helagui.core.projects.moved import find_moved
from helagui.core.projects.project import Project
from helagui.core.projects.state import Example
from helagui.gui.state.dropped import Dropped
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker

MOST_EXAMPLES = 5000


class Copied(NamedTuple):
    examples: dict[str, list[Example]]
    tests: dict[str, str]
    remarks: list[Remark]


class Importing(QObject):
    remarked = Signal(str)
    files_suspected = Signal(object)
    """Carries queries whose files may not be what they were."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.worker = Worker(self, "Adding images", torch=False)
        self.worker.failed.connect(lambda message, _: self.remarked.emit(message))

    def add_to_class(self, name: str, dropped: Dropped) -> None:
        self._import(dropped, lambda paths: SupportSet({name: gather_images(paths)}))

    def add_classes(self, dropped: Dropped, labelling: Labelling | None = None) -> None:
        """The user is asked where folders or a table leave the classes in doubt."""
        self._import(dropped, partial(gather_support, spare=self.spare_name(), labelling=labelling))

    def label(self, classes: Classes, seen: Mapping[str, str] | None = None) -> None:
        """`seen` holds the hashes of the pictures as the user saw them, where those are known."""

        def unchanged(_paths: Sequence[str]) -> SupportSet:
            hashes = {ref: key for ref, key in (seen or {}).items() if key}
            pairs = zip(hashes.items(), digests(list(hashes)), strict=True)
            if changed := [ref for (ref, before), now in pairs if now not in ("", before)]:
                self.files_suspected.emit(changed)
                names = listing([display_name(ref) for ref in changed], 3)
                raise UserError(f"Another picture has replaced {names}. Look again, and label it.")
            return SupportSet(classes)

        self._import(Dropped(), unchanged)

    def in_turn(self, action: Callable[[], object]) -> None:
        """After the images that are on their way in, so that edits keep the order of the keys."""
        if self.worker.busy:
            self.worker.enqueue(lambda: None, lambda _: action())
        else:
            action()

    def add_queries(self, dropped: Dropped) -> None:
        if dropped.classifier:
            self.session.classifier_dropped.emit(dropped)
            return
        project = self.session.project

        def gather() -> tuple[Refs, list[Remark]]:
            with tempfile.TemporaryDirectory() as scratch:
                refs, passed = gather_queries(dropped.paths(Path(scratch)))
                if not refs:
                    raise UserError("There are no images in what was added.")
                remarks, refs = passed + with_more_pages(refs), project.lasting(refs, scratch)
            entered = project.lists.enter(refs)
            project.lists.adding(project.labels.queries, entered)  # The slow part of what follows.
            return entered, remarks

        def add(found: tuple[Refs, list[Remark]]) -> None:
            self.files_suspected.emit(found[0])
            self.session.edit(lambda project: project.add_queries(found[0], set(dropped.refs)))
            self._tell(found[1])

        self.worker.enqueue(gather, add)

    def find_queries(self, folder: Path) -> None:
        """Look below a folder for the queries that are no longer where they were."""
        project = self.session.project

        def relink(places: dict[str, str]) -> None:
            self.session.edit(lambda project: project.relink(places))
            self.session.announced.emit(f"Found {len(places):,} in {folder}.")

        self.worker.enqueue(lambda: find_moved(project, folder), relink)

    def spare_name(self) -> str:
        names = self.session.project.labels.classes
        return next(n for i in range(len(names) + 1) if (n := f"Class {i + 1}") not in names)

    def _import(self, dropped: Dropped, gather: Callable[[Sequence[str]], SupportSet]) -> None:
        if dropped.classifier:
            self.session.classifier_dropped.emit(dropped)
            return
        project = self.session.project

        def copy() -> Copied | Nesting | UnclearColumns:
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    found = gather(dropped.paths(Path(scratch)))
                except UnclearColumns as table:
                    return table
                if found.nesting:
                    return found.nesting
                copied = _copied(project, found, scratch)
            files = [project.resolve(e.file) for own in copied.examples.values() for e in own]
            self.session.support_survey.measure(files, project.choices.images.planes)
            return copied

        def go_on(outcome: Copied | Nesting | UnclearColumns) -> None:
            if isinstance(outcome, Copied):
                self._add(outcome)
            else:
                self.session.labelling_wanted.emit(outcome, partial(self.add_classes, dropped))

        self.worker.enqueue(copy, go_on)

    def _add(self, copied: Copied) -> None:
        examples, tests, remarks = copied
        answers = len(self.session.project.labels.answers)
        added = self.session.edit(lambda project: project.add(examples, tests))
        self._tell(remarks)
        if not (added and (count := sum(map(len, examples.values())))):
            return
        words = f"Added {count:,} to {listing(list(examples), 3)}."
        if tests:
            words += f" {len(tests):,} test images stay out: see “How good is it?”."
        if lost := answers - len(self.session.project.labels.answers):
            words += f" The blind check will ask again about {lost} that were in no class."
        self.session.announced.emit(words)

    def _tell(self, remarks: list[Remark]) -> None:
        notes = [f"{display_name(file)} ({reason})" for file, reason in remarks]
        self.remarked.emit(f"Note: {listing(notes)}." if notes else "")


def _copied(project: Project, found: SupportSet, scratch: str) -> Copied:
    if not 0 < (count := sum(map(len, found.classes.values()))) <= MOST_EXAMPLES:
        raise UserError(
            f"That is {count:,} images, and 1 to {MOST_EXAMPLES:,} can be added at once. Open a "
            "larger collection as a data set."
        )
    classes, spared = project.to_add(found.classes)
    copies, remarks = project.copy_in([ref for own in classes.values() for ref in own])
    examples = {
        name: [copies[ref].but(group=found.groups.get(ref, "")) for ref in own if ref in copies]
        for name, own in classes.items()
    }
    tests = dict(
        zip(project.lasting(list(found.tests), scratch), found.tests.values(), strict=True)
    )
    remarks = [
        *found.skipped,
        *spared,
        *remarks,
        *_twins(examples),
        *_moved_twins(project, examples),
    ]
    return Copied({name: own for name, own in examples.items() if own}, tests, remarks)


def _twins(classes: dict[str, list[Example]]) -> list[Remark]:
    """A picture is kept once, in the last class that it was given."""
    last = {example.file: (name, example) for name, own in classes.items() for example in own}
    return [
        Remark(example.origins[0], f"identical to {display_name(kept.origins[0])}, kept in {home}")
        for own in classes.values()
        for example in own
        for home, kept in [last[example.file]]
        if kept is not example
    ]


def _moved_twins(project: Project, classes: dict[str, list[Example]]) -> list[Remark]:
    """Labelling a picture again, under another name, moves it."""
    known = {example.file: (name, example) for name, example in project.examples()}
    return [
        Remark(example.origins[0], f"identical to {display_name(earlier.file)}, moved from {home}")
        for name, own in classes.items()
        for example in own
        if example.file in known
        for home, earlier in [known[example.file]]
        if home != name and example.origins[0] not in (earlier.file, *earlier.origins)
    ]
