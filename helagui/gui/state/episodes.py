"""The episode being browsed, and what the current encoder, head and mask make of it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.masks import Mask
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Episodes, Protocol, largest_fit, sample_episodes
from helagui.core.evaluation.leakage import seen_classes
from helagui.core.evaluation.planning import as_trained, tuning_splits
from helagui.gui.state import computing
from helagui.gui.state.pipeline import Pipeline
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.scene import Scene
    from helagui.core.evaluation.feature_table import FeatureTable

Rows = dict[str, tuple[list[str], list[str]]]
"""Each class's support images and queries."""


class EpisodeState(QObject):
    protocol_changed = Signal()
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.protocol, self.index = Protocol(split="val"), 0
        self.dataset: Dataset | None = None
        """The session's, with the class split that applies to the encoder."""
        self.rows: Rows = {}
        self.scene: Scene | None = None
        self.is_learnt = False
        """Whether the encoder was trained on any of the scene's classes."""
        self.problem = ""
        self._fitted_to = ""
        self._divided_for: object = None
        self._table: FeatureTable | None = None
        self._active = False
        self._drawer = Worker(self, torch=False)
        self.scorer = Worker(self, "Classifying the episode")
        self._drawer.failed.connect(lambda message, _: self._show({}, message))
        self.scorer.failed.connect(lambda message, _: self._show(self.rows, message))
        session.pipeline_changed.connect(self._follow_session)

    @property
    def waiting_for(self) -> str:
        return self.session.awaiting_data or self.session.awaiting_encoder

    @property
    def pipeline(self) -> Pipeline | None:
        """The session's, with the features of `dataset`."""
        pipeline = self.session.data_pipeline
        return replace(pipeline, table=self._table) if pipeline and self._table else pipeline

    @property
    def about(self) -> str:
        """The episode, for the title of a figure."""
        name = self.dataset.name if self.dataset else ""
        return f"{name}, 1 episode (number {self.index + 1}; {self.protocol})"

    @property
    def tuning_splits(self) -> list[str]:
        return tuning_splits(self.dataset) if self.dataset else []

    def leave_test_classes(self) -> None:
        """Before a mask is chosen by what it does to these episodes."""
        if self.dataset and self.protocol.split not in self.tuning_splits:
            moved = self.protocol.but(split=self.tuning_splits[0])
            self.set_protocol(**dict(largest_fit(self.dataset, moved)))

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

    def _follow_session(self) -> None:
        dataset, encoder = self.session.checked_dataset, self.session.encoder
        if (dataset, encoder) == self._divided_for:
            self._score()
            return
        self._divided_for, self._table = (dataset, encoder), None
        training = encoder.card.training if encoder else None
        self.dataset = as_trained(dataset, training) if dataset else None
        if self.dataset and encoder and self.dataset is not dataset:
            self._table = computing.FeatureTable.of(self.dataset, encoder)
        if self.dataset and self.dataset.fingerprint != self._fitted_to:
            # Browsing shapes choices, so it starts away from the test classes.
            start = Protocol(split=self.tuning_splits[0])
            self.protocol, self.index = largest_fit(self.dataset, start), 0
            self._fitted_to = self.dataset.fingerprint
            self.protocol_changed.emit()
        self._draw()

    def _draw(self) -> None:
        self.scorer.cancel()
        dataset, protocol, index = self.dataset, self.protocol, self.index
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
        pipeline, rows, split = self.pipeline, self.rows, self.protocol.split
        dataset = self.dataset
        self.scorer.cancel()
        if not rows:
            return
        self._show(rows)

        def score() -> tuple["Scene", bool]:
            assert pipeline
            assert dataset
            Mask.parse(pipeline.mask).require_unseen(split)
            support = {name: pair[0] for name, pair in rows.items()}
            truth = {ref: name for name, pair in rows.items() for ref in pair[1]}
            scene = computing.episode_scene(pipeline.encoder, pipeline.method(), support, truth)
            seen = seen_classes(pipeline.encoder.card.training, dataset, split)
            return scene, not rows.keys().isdisjoint(seen)

        def show(scored: tuple["Scene", bool]) -> None:
            scene, self.is_learnt = scored
            self._show(rows, scene=scene)

        if pipeline and dataset and self._active:
            self.scorer.submit(score, show)

    def _show(self, rows: Rows, problem: str = "", scene: "Scene | None" = None) -> None:
        self.rows, self.problem, self.scene = rows, problem, scene
        self.changed.emit()


def rows_of(dataset: Dataset, episodes: Episodes, index: int) -> Rows:
    items, rows = dataset.items, {}
    for way, support in enumerate(episodes.support[index]):
        queries = episodes.queries[index][episodes.true_ways[index] == way]
        refs = [items[i].ref for i in support], [items[i].ref for i in queries]
        rows[items[support[0]].label] = refs
    return rows
