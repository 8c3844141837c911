"""An exported classifier and what it makes of some images. It learns nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.predictions import Given
from helagui.core.classify.scores import Ranked
from helagui.core.images.refs import Refs, RefTable
from helagui.core.images.thumbnails import AS_LOADED
from helagui.core.projects.query_folders import QueryFolders
from helagui.gui.state import computing
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Looks, Thumbnails
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.classifier import Classifier
    from helagui.core.classify.predictions import Predictions
    from helagui.core.classify.scene import Scene
    from helagui.core.counting import CountedPile


class Sorted(NamedTuple):
    scene: "Scene"
    folders: QueryFolders
    checked: Mapping[str, str]
    pile: "CountedPile | None"
    """Once every query has been scored."""
    labels: Mapping[str, str]
    """Each query's class, likewise."""

    @classmethod
    def of(cls, scene: "Scene", folders: QueryFolders, checked: Mapping[str, str]) -> "Sorted":
        if not scene.complete:
            return cls(scene, folders, checked, None, {})
        pile = computing.count_scene(scene, checked).worked_out()
        ranked = Ranked(scene.queries, scene.scores, scene.classifier.threshold, {})
        return cls(scene, folders, checked, pile, {**ranked.guesses(scene.queries), **checked})


class Exported(QObject):
    changed = Signal()
    remarked = Signal(object)
    """Carries the folders that were passed over, each with its reason."""

    def __init__(self, classifier: "Classifier", parent: QObject) -> None:
        super().__init__(parent)
        self.classifier = classifier
        self.selection, self.thumbnails = Selection(self), Thumbnails(self)
        own = classifier.encoder.preparation
        self.thumbnails.show_as(Looks(AS_LOADED.but(planes=own.planes, rendering=own.rendering)))
        self.scene: Scene | None = None
        self.ranked: Ranked | None = None
        self.pile: CountedPile | None = None
        self.checked: Mapping[str, str] = {}
        """A person's labels for a random sample of the queries."""
        self.labels: Mapping[str, str] = {}
        self.folders, self.folder = QueryFolders(), ""
        """The one that `in_folder` and `ranked` cover; empty for all."""
        self.in_folder = self.queries
        self._coming: list[str] = []
        self.worker = Worker(self, "Classifying")
        self.worker.idle.connect(self._settle)

    @property
    def queries(self) -> Refs:
        return self.scene.queries if self.scene else RefTable().add([])

    def add(self, paths: Sequence[str]) -> None:
        """A sample of the earlier queries is no sample of all, so it corrects nothing any more."""
        self._coming += paths
        classifier, earlier, coming = self.classifier, self.queries, list(self._coming)

        def classify() -> Iterator[Sorted]:
            new, passed = computing.images_to_count(coming, None)
            self.remarked.emit(passed)
            refs, folders = computing.each_once([*earlier, *new]), QueryFolders()
            folders.extend(refs)
            for scene in computing.growing_scene(classifier, refs):
                yield Sorted.of(scene, folders, {})

        self.worker.submit(classify, self._show)

    def clear(self) -> None:
        self.worker.cancel()
        self.thumbnails.forget(self.queries)
        self.scene, self.pile, self.checked, self._coming = None, None, {}, []
        self.choose_folder("")

    def choose_folder(self, folder: str) -> None:
        self.folder = folder
        self._rank()

    def correct_with(self, table: Path) -> None:
        """A label table for a random sample of the queries."""
        if scene := self.scene:
            folders, classes = self.folders, self.classifier.classes

            def correct() -> Sorted:
                checked = computing.read_checked(table, scene.queries, classes)
                return Sorted.of(scene, folders, checked)

            self.worker.enqueue(correct, self._show)

    def set_doubtful_below(self, confidence: float) -> None:
        self.classifier = replace(self.classifier, doubtful_below=confidence)
        self._rank()

    def predictor(self) -> "Callable[[], Predictions]":
        """Work that looks at every file again."""
        assert self.scene
        hash_of, refs = self.scene.features.hash_of, list(self.queries)
        given = {ref: Given(label, hash_of(ref)) for ref, label in self.checked.items()}
        classifier = replace(self.classifier, given=given)
        return lambda: classifier.predict_refs(refs)

    def _show(self, found: Sorted) -> None:
        self.scene, self.folders, self.checked, self.pile, self.labels = found
        self._rank()

    def _rank(self) -> None:
        self.ranked, self.in_folder = None, self.queries
        if self.folder:
            self.in_folder = self.folders.within(self.queries, self.folder)
        if scene := self.scene:
            cuts = self.classifier.threshold, self.checked, self.classifier.doubtful_below
            self.ranked = Ranked(self.in_folder, scene.scores, *cuts)
        self.changed.emit()

    def _settle(self) -> None:
        """Whatever could not be added is forgotten."""
        self._coming = []
        self.changed.emit()
