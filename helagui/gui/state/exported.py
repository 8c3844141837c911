"""An exported classifier and what it makes of some images. It learns nothing."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.predictions import DOUBTFUL_BELOW, Given
from helagui.core.classify.scores import Ranked, Scores
from helagui.core.images.refs import Refs, RefTable
from helagui.core.images.thumbnails import AS_LOADED
from helagui.gui.state import computing
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Looks, Thumbnails
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.classifier import Classifier
    from helagui.core.classify.predictions import Predictions
    from helagui.core.counting import CountedPile

UPDATE_SECONDS = 0.5


class Sorted(NamedTuple):
    queries: Refs
    scores: Scores
    pile: "CountedPile | None" = None
    """Once every query has been scored."""

    @classmethod
    def of(cls, pile: "CountedPile") -> "Sorted":
        return cls(pile.scene.queries, pile.scene.scores, pile.worked_out())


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
        self.paths: list[str] = []
        """What the user has added."""
        self.checked: dict[str, str] = {}
        """A person's labels for a random sample of the queries."""
        self.doubtful_below = DOUBTFUL_BELOW
        self._coming: list[str] = []
        self.worker = Worker(self, "Classifying")
        self.worker.idle.connect(self._settle)
        self._nothing = Sorted(RefTable().add([]), Scores(classifier.classes, 0))
        self._show(self._nothing)

    def add(self, paths: list[str]) -> None:
        """A sample of the earlier queries is no sample of all, so it corrects nothing any more."""
        self._coming += paths
        paths, classifier = [*self.paths, *self._coming], self.classifier

        def classify() -> Iterator[Sorted]:
            refs, passed = computing.images_to_count(paths, None)
            self.remarked.emit(passed)
            yield from _so_far(classifier, refs)
            yield Sorted.of(computing.count_refs(classifier, refs))

        def show(found: Sorted) -> None:
            self.paths, self._coming, self.checked = paths, [], {}
            self._show(found)

        self.worker.submit(classify, show)

    def clear(self) -> None:
        self.worker.cancel()
        self.thumbnails.forget(self.queries)
        self.paths, self._coming, self.checked = [], [], {}
        self._show(self._nothing)

    def correct_with(self, table: Path) -> None:
        """A label table for a random sample of the queries."""
        classifier, refs = self.classifier, self.queries

        def count() -> tuple[dict[str, str], Sorted]:
            checked = computing.read_checked(table, refs, classifier.classes)
            return checked, Sorted.of(computing.count_refs(classifier, refs, table))

        def show(found: tuple[dict[str, str], Sorted]) -> None:
            self.checked = found[0]
            self._show(found[1])

        self.worker.submit(count, show)

    def set_doubtful_below(self, confidence: float) -> None:
        self.doubtful_below = confidence
        self._show(self._sorted)

    def predictor(self) -> "Callable[[], Predictions]":
        """Work that looks at every file again."""
        given = {ref: Given(label) for ref, label in self.checked.items()}
        classifier, refs = replace(self.classifier, given=given), self.queries
        cut = self.doubtful_below
        return lambda: replace(classifier.predict_refs(refs), doubtful_below=cut)

    def _show(self, found: Sorted) -> None:
        self._sorted, self.queries, self.pile = found, found.queries, found.pile
        cuts = self.classifier.threshold, self.checked, self.doubtful_below
        self.ranked = Ranked(found.queries, found.scores, *cuts)
        self.changed.emit()

    def _settle(self) -> None:
        """Whatever could not be added is forgotten."""
        self._coming = []
        self.changed.emit()


def _so_far(classifier: "Classifier", refs: list[str]) -> Iterator[Sorted]:
    """Scores that fill as the images are encoded."""
    queries, scores = RefTable().add(refs), Scores(classifier.classes, len(refs))
    yield Sorted(queries, scores)
    due = time.monotonic()
    for files, features in classifier.encoder.stream(refs, {}):
        probabilities, novelty = classifier.assess(features.mean)
        scores.fill(queries.table.find(files).rows, probabilities.numpy(), novelty.numpy())
        if time.monotonic() > due:
            yield Sorted(queries, scores)
            due = time.monotonic() + UPDATE_SECONDS
