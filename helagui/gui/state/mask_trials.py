"""What the Masks pane shows, worked out in the background as the mask changes."""

import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from helagui.core.classify.masks import Mask, mask_grid
from helagui.core.data.episodes import Protocol, largest_fit
from helagui.gui.state import computing
from helagui.gui.state.episodes import EpisodeState
from helagui.gui.state.session import Pipeline
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.evaluation.bench import Bench
    from helagui.core.evaluation.mask_sweep import Trial
    from helagui.core.evaluation.ranking import Ranking


class MaskTrials(QObject):
    """`trial` is of the current mask, and `curves` of a grid of them, on the same episodes."""

    changed = Signal()
    curves_changed = Signal()
    said = Signal(str)

    def __init__(self, episodes: EpisodeState, sorting: Sorting) -> None:
        super().__init__(episodes)
        self.episodes, self.sorting, self.session = episodes, sorting, episodes.session
        self.active = self.on_support = False
        self.problem = ""
        self.trial: Trial | None = None
        self.curves: Trial | None = None
        self.ranking: Ranking | None = None
        self._bench: Bench | None = None
        self._lock = threading.Lock()
        self._curves_for: object = None
        self._ranking_for: object = None
        self.trier = Worker(self)
        self.sweeper = Worker(self, "Trying masks")
        self.ranker = Worker(self)
        self.tuner = Worker(self, "Tuning the mask")
        self.tuner.failed.connect(lambda message, _: self.said.emit(message))
        for worker in (self.trier, self.sweeper, self.ranker):
            worker.failed.connect(lambda message, _: self._give_up(message))
        self.sweeper.stopped.connect(self._stop)
        self.session.pipeline_changed.connect(self.tuner.cancel)
        self.session.pipeline_changed.connect(self.refresh)
        episodes.protocol_changed.connect(self.refresh)
        episodes.changed.connect(self._rank)
        sorting.changed.connect(self._rank)

    @property
    def mask(self) -> Mask:
        return Mask.parse(self.session.project.choices.mask)

    def refresh(self) -> None:
        pipeline, protocol, mask = self.session.pipeline, self.episodes.protocol, self.mask
        wanted = self.active and not self.on_support and pipeline and pipeline.table
        self.trier.cancel()
        self.problem = ""
        self._show(None)
        self._rank()
        key = (
            (pipeline.table, pipeline.head, protocol, mask.base, mask.prototypes_only)
            if pipeline and wanted
            else None
        )
        if key != self._curves_for:
            self._curves_for = key
            self.sweeper.cancel()
            self._show_curves(None)
            if pipeline and wanted:
                self.sweeper.submit(
                    lambda: self._try(pipeline, protocol, mask_grid(mask)), self._show_curves
                )
        if pipeline and wanted:
            self.trier.submit(lambda: self._try(pipeline, protocol, [mask]), self._show)

    def tune(self) -> None:
        pipeline, scene, like = self.session.pipeline, self.sorting.scene, self.mask
        protocol, results = self.episodes.protocol.but(split="test"), self.session.project.results

        def on_classes() -> tuple[Mask, Protocol | None, str]:
            assert pipeline
            assert pipeline.table
            test = largest_fit(pipeline.table.dataset, protocol)
            made = computing.tuned(
                pipeline.table.dataset, pipeline.encoder, test, pipeline.head, mask_grid(like)
            )
            for result in made:
                result.save(results)
            chosen = Mask.parse(made[-1].summary.mask)
            return (
                chosen,
                test,
                f"The validation classes chose {_words(chosen)}. What is shown now is measured on "
                "the test classes, and is kept in Results.",
            )

        def on_support() -> tuple[Mask, Protocol | None, str]:
            assert pipeline
            assert scene
            chosen = computing.tune_on_support(
                scene.examples, replace(pipeline, mask=str(like)).method()
            )
            return (
                chosen,
                None,
                f"Leave-one-out on your support set chose {_words(chosen)}. The same images "
                "cannot also measure it: use “How good is it?” in Support.",
            )

        self.tuner.submit(on_support if self.on_support else on_classes, self._tuned)

    def _tuned(self, outcome: tuple[Mask, Protocol | None, str]) -> None:
        mask, protocol, words = outcome
        if protocol:
            self.episodes.set_protocol(**dict(protocol))
            self.session.results_changed.emit()
        self.session.choose(mask=str(mask))
        self.said.emit(words)

    def _try(self, pipeline: Pipeline, protocol: Protocol, masks: list[Mask]) -> Iterator["Trial"]:
        assert pipeline.table
        with self._lock:  # One bench for both workers, so that each estimate is made once.
            if not self._bench or (self._bench.table, self._bench.protocol) != (
                pipeline.table,
                protocol,
            ):
                self._bench = computing.Bench(pipeline.table, protocol)
            bench = self._bench
        for trial in computing.try_masks(
            bench, computing.Method.of(pipeline.encoder, pipeline.head), masks
        ):
            yield trial
            patience = time.monotonic() + 0.3  # The slider's answer comes first, for a moment.
            while len(masks) > 1 and self.trier.busy and time.monotonic() < patience:
                time.sleep(0.02)

    def _rank(self) -> None:
        scene = self.sorting.scene if self.on_support else self.episodes.scene
        pipeline, base = self.session.pipeline, self.mask.base
        if not self.active or not pipeline or not (pipeline.table if base else scene):
            return
        key = (
            pipeline.table
            if base
            else scene and (pipeline.encoder, scene.examples.refs, scene.examples.labels.tolist())
        )

        def rank() -> "Ranking":
            if base and pipeline.table:
                return computing.Ranking.of_base_classes(pipeline.table)
            assert scene
            return computing.Ranking.of_support(scene.examples)

        if key != self._ranking_for:
            self._ranking_for = key
            self._show_ranking(None)
            self.ranker.submit(rank, self._show_ranking)

    def _stop(self) -> None:
        self.trier.cancel()
        self._give_up("It was cancelled. Change the mask to try again.")

    def _give_up(self, problem: str) -> None:
        self.problem, self._curves_for = problem, None
        self.changed.emit()

    def _show(self, trial: "Trial | None") -> None:
        self.trial = trial
        self.changed.emit()

    def _show_curves(self, trial: "Trial | None") -> None:
        self.curves = trial
        self.curves_changed.emit()

    def _show_ranking(self, ranking: "Ranking | None") -> None:
        self.ranking = ranking
        self.changed.emit()


def _words(mask: Mask) -> str:
    return f"the mask {mask}" if mask else "no mask"
