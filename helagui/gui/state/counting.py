"""The counts of a project's queries, worked out once the user pauses."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from helagui.gui.state import computing
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.counting import CountedPile

PAUSE_MS, QUERIES_A_MS = 400, 50
"""Counting a large pile would slow the next key, so the pause grows with the pile."""


class Counting(QObject):
    changed = Signal()

    def __init__(self, sorting: Sorting, least_answers: int) -> None:
        """Fewer blind answers than `least_answers` correct nothing."""
        super().__init__(sorting)
        self.sorting, self.session, self.least_answers = sorting, sorting.session, least_answers
        self.pile: CountedPile | None = None
        """The last counts of these queries, which stay until the next arrive."""
        self.is_current = False
        self.problem = ""
        self._scene: object = None
        self._labels: object = None
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._count)
        self.worker = Worker(self)
        self.worker.failed.connect(lambda message, _: self._show(None, message))
        sorting.changed.connect(self._follow)
        self._follow()

    def hurry(self) -> None:
        """Somebody is looking."""
        if self._pause.isActive():
            self._pause.start(0)

    def _follow(self) -> None:
        sorting, labels = self.sorting, self.session.project.labels
        if sorting.scene is not self._scene or labels is not self._labels:
            self._scene, self._labels, self.is_current = sorting.scene, labels, False
            self.worker.cancel()
            self._pause.start(PAUSE_MS + len(sorting.queries) // QUERIES_A_MS)
        if self.pile and not (sorting.latest and self.pile.scene.queries == sorting.queries):
            self.pile = None
        self.changed.emit()

    def _count(self) -> None:
        scene, given = self.sorting.scene, self.sorting.given
        if not (scene and scene.complete and scene.queries):
            return
        project, least = self.session.project.snapshot(), self.least_answers

        def count() -> "CountedPile":
            pile = computing.CountedPile.of_project(scene, project, given, least_answers=least)
            return pile.worked_out()

        self.worker.submit(count, self._show)

    def _show(self, pile: "CountedPile | None", problem: str = "") -> None:
        self.pile, self.problem, self.is_current = pile, problem, pile is not None
        self.changed.emit()
