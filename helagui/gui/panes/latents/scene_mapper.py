"""When to map some images afresh, when only to add to the map, and when only to recolour it."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from helagui.core.evaluation.atlas import Atlas
from helagui.core.evaluation.maps import Map
from helagui.core.evaluation.points import MAX_POINTS, pile_points, relabelled, scene_points
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.scene import Encoded, Scene
    from helagui.core.features.matrix import FeatureMatrix

GLIMPSE_MS, FEWEST_GLIMPSED, MOST_GLIMPSED = 3000, 30, 500


class Subject(NamedTuple):
    pile: "Encoded"
    scene: "Scene | None"
    """None if there are no classes yet, or while the classifier is being fitted."""
    given: Mapping[str, str]
    about: str = ""
    """Which images these are, for the title of a saved map."""


class SceneMapper(QObject):
    drawn = Signal(object, object)
    """The points, and their places."""
    outdated = Signal()
    """The map that was last drawn is of something else, and another is on its way."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker)
        self.worker, self.seed = worker, 0
        self._subject: Subject | None = None
        self._mapped: Subject | None = None
        self._atlas: Atlas | None = None
        self._atlases: WeakKeyDictionary[FeatureMatrix, dict[str, Atlas]] = WeakKeyDictionary()
        """By mask, so that a pile's map is as it was after a look at something else."""
        self._drawn: Map | None = None
        self._glimpsed = 0
        # Predictions come first: the map waits until they have stopped changing.
        self._settle = QTimer(self, singleShot=True, interval=120)
        self._settle.timeout.connect(self._map)
        self._recolour = QTimer(self, singleShot=True, interval=300)
        self._recolour.timeout.connect(lambda: self._drawn and self._draw(self._drawn))
        self._wait = QTimer(self, singleShot=True, interval=GLIMPSE_MS)
        self._wait.timeout.connect(self._glimpse)

    @property
    def finished(self) -> Subject | None:
        """What the last map that was drawn is of, if it has settled and no other is on its way."""
        subject = self._subject
        is_pending = self.worker.busy or self._settle.isActive() or self._recolour.isActive()
        is_whole = subject and subject.pile.complete and self._mapped and self._drawn
        return subject if is_whole and not is_pending else None

    def show(self, subject: Subject | None) -> None:
        before, self._subject = self._subject, subject
        if not (before and subject and _is_mostly_the_same(subject.pile, before.pile)):
            self._forget()
        if subject is None:
            return
        if not subject.pile.complete:
            if not (self._mapped or self._wait.isActive()):
                self._wait.start()
            self._recolour.start()  # Scoring patches can take minutes, and labels must show.
        elif self._mapped and _has_the_same_points(subject, self._mapped):
            self._recolour.start()
        else:
            self._settle.start()

    def draw_afresh(self, seed: int) -> None:
        self.seed = seed
        self._atlases.clear()
        self._forget()
        self._map()

    def _forget(self) -> None:
        if self._atlas:
            self.worker.cancel()
        self._mapped = self._atlas = self._drawn = None
        self._glimpsed = 0
        self.outdated.emit()

    def _map(self) -> None:
        if (subject := self._subject) is None or not subject.pile.complete:
            return
        mask = str(subject.scene.method.mask) if subject.scene else "none"
        atlases = self._atlases.get(subject.pile.features, {})
        atlas = atlases.get(mask) or Atlas(self.seed)
        self._atlases[subject.pile.features] = {mask: atlas}
        if atlas is self._atlas and self.worker.busy:
            self._settle.start()  # Or quick labelling would never let a large layout finish.
            return
        self._mapped = subject
        self._submit(atlas, subject, MAX_POINTS)

    def _glimpse(self) -> None:
        """While a pile is first encoded, map some of it each time that it has doubled."""
        if (subject := self._subject) is None or subject.pile.complete or self._mapped:
            return
        count = int(subject.pile.features.has(subject.pile.queries).sum())
        if count >= max(FEWEST_GLIMPSED, 2 * self._glimpsed):
            self._glimpsed = count
            self._submit(Atlas(self.seed), subject, MOST_GLIMPSED)

    def _submit(self, atlas: Atlas, subject: Subject, most: int) -> None:
        def place() -> Iterator[Map]:
            pile, scene = subject.pile, subject.scene
            points = scene_points(scene, most) if scene else pile_points(pile, most)
            if not points.refs:
                yield points, np.empty((0, 2))
                return
            shown = None
            for step, plane in enumerate(atlas.draw(points)):
                if len(plane) > 500 or step % 4 == 0:
                    yield points, (shown := plane)
            if plane is not shown:
                yield points, plane

        self._atlas = atlas
        self.worker.submit(place, self._draw)

    def _draw(self, made: Map) -> None:
        self._drawn = points, plane = made
        latest = self._subject
        if subject := latest if latest and latest.pile.complete else self._mapped or latest:
            self.drawn.emit(relabelled(points, subject.scene, (latest or subject).given), plane)


def _is_mostly_the_same(pile: "Encoded", before: "Encoded") -> bool:
    """Not so for another episode, encoder or batch."""
    if pile.features is not before.features:
        return False
    queries = pile.queries
    return queries is before.queries or 2 * queries.among(before.queries).sum() >= len(queries)


def _has_the_same_points(one: Subject, other: Subject) -> bool:
    if one.scene and other.scene:
        return one.scene.shows_the_same_as(other.scene)
    return one.pile is other.pile
