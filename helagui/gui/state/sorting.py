"""The user's own classifier, refitted whenever the support set, the queries or a choice changes."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from helagui.core.base.errors import UserError, listing
from helagui.core.classify.predictions import Predictions
from helagui.core.data.dataset import Remark
from helagui.core.data.imports import Classes, gather_classes, gather_images, with_more_pages
from helagui.core.images.loading import display_name
from helagui.core.projects.moved import find_moved
from helagui.core.projects.state import Example
from helagui.gui.state import computing
from helagui.gui.state.dropped import Dropped
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.health import Health
    from helagui.core.classify.scene import Scene

MOST_EXAMPLES = 5000
Imported = tuple[dict[str, list[Example]], list[Remark]]


class Sorting(QObject):
    changed = Signal()
    examined = Signal()
    remarked = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.scene: Scene | None = None
        self.health: Health | None = None
        self.problem = ""
        self.queries = session.project.queries
        self.given: dict[str, str] = {}
        self.shown: Predictions | None = None
        """The scene's predictions, with the user's own labels in their place."""
        self.importer = Worker(self, "Adding images", torch=False)
        self.predictor = Worker(self, "Classifying")
        self._examiner = Worker(self)
        self.importer.failed.connect(lambda message, _: self.remarked.emit(message))
        self.predictor.failed.connect(lambda message, _: self._show(None, message))
        self.predictor.stopped.connect(lambda: self._show(self.scene, "Classifying was cancelled."))
        session.labels_changed.connect(self.refresh)
        session.pipeline_changed.connect(self.refresh)
        session.encoder_worker.idle.connect(self.changed)

    @property
    def waiting_for(self) -> str:
        if sum(map(bool, self.session.project.labels.classes.values())) < 2:
            return "Add two classes, each with at least one image."
        return self.session.awaiting_encoder

    def refresh(self) -> None:
        project, pipeline = self.session.project, self.session.pipeline
        support, queries, keep = project.support, project.queries, project.choices.keep
        self.queries, self.given = queries, project.answers | project.rejected
        given = self.given
        self.predictor.cancel()
        self._examiner.cancel()
        self.health = None
        self._show(None)
        if pipeline is None or self.waiting_for:
            return

        def predict() -> Iterator[tuple["Scene", Predictions]]:
            method = pipeline.method()
            for scene in computing.support_scenes(pipeline.encoder, method, support, queries, keep):
                yield scene, scene.predictions.overruled(given)

        self.predictor.submit(predict, self._classified)

    def _classified(self, made: tuple["Scene", Predictions]) -> None:
        scene, self.shown = made
        self._show(scene)

    def _show(self, scene: "Scene | None", problem: str = "") -> None:
        self.shown = self.shown if scene else None
        first = scene is not None and self.scene is None
        self.scene, self.problem = scene, problem
        self.changed.emit()

        def examine() -> "Health":
            assert scene
            return computing.examine(scene.examples, scene.method, scene.classifier.facts.scale)

        if first:
            self._examiner.submit(examine, self._show_health)
        elif scene is None:
            self.examined.emit()

    def _show_health(self, health: "Health") -> None:
        self.health = health
        self.examined.emit()

    def add_to_class(self, name: str, dropped: Dropped) -> None:
        self._import(dropped, lambda paths: ({name: gather_images(paths)}, []))

    def add_classes(self, dropped: Dropped) -> None:
        self._import(dropped, partial(gather_classes, spare=self.spare_name()))

    def label(self, classes: Classes) -> None:
        self._import(Dropped(), lambda _: (classes, []))

    def add_queries(self, dropped: Dropped) -> None:
        project = self.session.project

        def gather() -> tuple[list[str], list[Remark]]:
            with tempfile.TemporaryDirectory() as scratch:
                refs = gather_images(dropped.paths(Path(scratch)))
                if not refs:
                    raise UserError("There are no images in what was added.")
                return project.lasting(refs, scratch), with_more_pages(refs)

        def add(found: tuple[list[str], list[Remark]]) -> None:
            self.session.edit(lambda project: project.add_queries(found[0]))
            self._tell(found[1])

        self.importer.enqueue(gather, add)

    def find_queries(self, folder: Path) -> None:
        """Look below a folder for the queries that are no longer where they were."""
        project = self.session.project

        def relink(places: dict[str, str]) -> None:
            self.session.edit(lambda project: project.relink(places))
            self.session.announced.emit(f"Found {len(places):,} in {folder}.")

        self.importer.enqueue(lambda: find_moved(project, folder), relink)

    def spare_name(self) -> str:
        names = self.session.project.labels.classes
        return next(n for i in range(len(names) + 1) if (n := f"Class {i + 1}") not in names)

    def _import(
        self, dropped: Dropped, gather: Callable[[Sequence[str]], tuple[Classes, list[Remark]]]
    ) -> None:
        project = self.session.project

        def copy() -> Imported:
            with tempfile.TemporaryDirectory() as scratch:
                classes, skipped = gather(dropped.paths(Path(scratch)))
                classes, spared = project.to_add(classes)
                refs = [ref for own in classes.values() for ref in own]
                if not 0 < len(refs) <= MOST_EXAMPLES:
                    raise UserError(
                        f"That is {len(refs):,} images, and 1 to {MOST_EXAMPLES:,} can be added at "
                        "once. Open a larger collection as a data set."
                    )
                copies, remarks = project.copy_in(refs)
            filed = {n: [copies[r] for r in own if r in copies] for n, own in classes.items()}
            remarks = skipped + spared + remarks + _twins(filed)
            return {name: own for name, own in filed.items() if own}, remarks

        self.importer.enqueue(copy, self._add)

    def _add(self, imported: Imported) -> None:
        examples, remarks = imported
        added = self.session.edit(lambda project: project.add(examples))
        self._tell(remarks)
        gone = {e.origin for own in examples.values() for e in own if e.origin != e.file}
        if added and gone.intersection(selection := self.session.selection.refs):
            self.session.selection.select([ref for ref in selection if ref not in gone])
        if added and (count := sum(map(len, examples.values()))):
            self.session.announced.emit(f"Added {count:,} to {listing(list(examples), 3)}.")

    def _tell(self, remarks: list[Remark]) -> None:
        notes = [f"{display_name(file)} ({reason})" for file, reason in remarks]
        self.remarked.emit(f"Note: {listing(notes)}." if notes else "")


def _twins(classes: dict[str, list[Example]]) -> list[Remark]:
    """A picture is kept once, in the last class that it was given."""
    last = {example.file: (name, example) for name, own in classes.items() for example in own}
    return [
        Remark(example.origin, f"identical to {display_name(kept.origin)}, kept in {home}")
        for own in classes.values()
        for example in own
        for home, kept in [last[example.file]]
        if kept is not example
    ]
