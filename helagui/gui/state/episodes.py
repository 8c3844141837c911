"""The episode being browsed, and what the current encoder, head and mask make of it."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.masks import Mask
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Episodes, Protocol, largest_fit, sample_episodes
from helagui.gui.state import computing
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.scene import Scene

Rows = dict[str, tuple[list[str], list[str]]]
"""Each class's support images and queries."""


class EpisodeState(QObject):
    protocol_changed = Signal()
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.protocol, self.index = Protocol(split="val"), 0
        self.rows: Rows = {}
        self.scene: Scene | None = None
        self.problem = ""
        self._fitted_to = ""
        self._active = False
        self._drawer = Worker(self, torch=False)
        self.scorer = Worker(self, "Classifying the episode")
        self._drawer.failed.connect(lambda message, _: self._show({}, message))
        self.scorer.failed.connect(lambda message, _: self._show(self.rows, message))
        session.data_changed.connect(self._fit_to_data)
        session.pipeline_changed.connect(self._score)

    @property
    def waiting_for(self) -> str:
        return self.session.awaiting_data or self.session.awaiting_encoder

    def set_protocol(self, **changes: Any) -> None:
        self.protocol = self.protocol.but(**changes)
        self.index = min(self.index, self.protocol.episodes - 1)
        self.protocol_changed.emit()
        self._draw()

    def set_active(self, active: bool) -> None:
        """Images are encoded only while a pane shows the episode."""
        if active != self._active:
            self._active = active
            if self.scene is None:
                self._score()

    def go_to(self, index: int) -> None:
        self.index = index % self.protocol.episodes
        self._draw()

    def _fit_to_data(self) -> None:
        dataset = self.session.checked_dataset
        if dataset and dataset.fingerprint != self._fitted_to:
            # Browsing shapes choices, so it starts away from the test classes.
            split = "val" if len(dataset.classes("val")) >= 5 else "all"
            self.protocol, self.index = largest_fit(dataset, Protocol(split=split)), 0
            self._fitted_to = dataset.fingerprint
            self.protocol_changed.emit()
        self._draw()

    def _draw(self) -> None:
        self.scorer.cancel()
        dataset, protocol, index = self.session.checked_dataset, self.protocol, self.index
        if dataset is None:
            self._drawer.cancel()
            self._show({})
        else:
            first = protocol.but(episodes=index + 1)
            self._drawer.submit(
                lambda: rows_of(dataset, sample_episodes(dataset, first), index), self._drawn
            )

    def _drawn(self, rows: Rows) -> None:
        self.rows = rows
        self._score()

    def _score(self) -> None:
        pipeline, rows, split = self.session.pipeline, self.rows, self.protocol.split
        self.scorer.cancel()
        if not rows:
            return
        self._show(rows)

        def score() -> "Scene":
            assert pipeline
            Mask.parse(pipeline.mask).require_unseen(split)
            support = {name: pair[0] for name, pair in rows.items()}
            truth = {ref: name for name, pair in rows.items() for ref in pair[1]}
            return computing.episode_scene(pipeline.encoder, pipeline.method(), support, truth)

        if pipeline and self._active:
            self.scorer.submit(score, lambda scene: self._show(rows, scene=scene))

    def _show(self, rows: Rows, problem: str = "", scene: "Scene | None" = None) -> None:
        self.rows, self.problem, self.scene = rows, problem, scene
        self.changed.emit()


def rows_of(dataset: Dataset, episodes: Episodes, index: int) -> Rows:
    items = dataset.items
    return {
        items[support[0]].label: ([items[i].ref for i in support], [items[i].ref for i in queries])
        for support, queries in zip(episodes.support[index], episodes.queries[index], strict=True)
    }
