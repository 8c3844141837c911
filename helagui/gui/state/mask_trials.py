"""What the Masks pane shows, worked out in the background as the mask changes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from helagui.core.classify.masks import ONE_CLASS, Mask, mask_grid
from helagui.core.data.episodes import Protocol, largest_fit
from helagui.core.evaluation.comparison import compare
from helagui.core.evaluation.leakage import SeenClasses
from helagui.core.evaluation.planning import plan_tuning
from helagui.gui.state import computing
from helagui.gui.state.episodes import EpisodeState
from helagui.gui.state.pipeline import Pipeline
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.examples import Examples
    from helagui.core.evaluation.bench import Bench
    from helagui.core.evaluation.mask_sweep import Trial
    from helagui.core.evaluation.ranking import Ranking

REST_MILLISECONDS = 300
Update = Callable[[], None]
"""Made by the worker, for the GUI thread to call."""


class MaskTrials(QObject):
    """`trial` is of the current mask, and `curves` of a grid of them, on the same episodes.

    One worker finds the slider's answer, and the curves while the slider rests. A change
    interrupts it, and it later goes on from what has been shown.
    """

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
        self._curves_for: object = None
        self._ranking_for: object = None
        self._find_ranking: Callable[[], Ranking] | None = None
        self.measurer = Worker(self, "Trying masks")
        self.measurer.failed.connect(lambda *failure: self._give_up(_plain(*failure)))
        self.measurer.stopped.connect(
            lambda: self._give_up("It was cancelled. Change the mask to try again.")
        )
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._draw_curves)
        self.measurer.idle.connect(self._rest.start)
        self.tuner = Worker(self, "Tuning the mask")
        self.tuner.failed.connect(lambda *failure: self.said.emit(_plain(*failure)))
        self.session.pipeline_changed.connect(self.tuner.cancel)
        self.session.pipeline_changed.connect(self.refresh)
        episodes.protocol_changed.connect(self.refresh)
        episodes.changed.connect(self._follow_examples)
        sorting.changed.connect(self._follow_examples)

    @property
    def mask(self) -> Mask:
        return Mask.parse(self.session.project.choices.mask)

    @property
    def why_not(self) -> str:
        """Why no mask can be tried; empty if one can."""
        if self.on_support and self.sorting.is_one_class:
            return ONE_CLASS
        return self.session.why_no_mask

    def refresh(self) -> None:
        """Start afresh on the current mask."""
        if self.active and not self.on_support:
            self.episodes.leave_test_classes()
        pipeline, mask = self.episodes.pipeline, self.mask
        method = (pipeline.table, pipeline.head) if pipeline else None
        key = (method, self.episodes.protocol, mask.base, mask.prototypes_only)
        if key != self._curves_for:
            self._curves_for = key
            self._show_curves(None)
        self.trial = None
        self._choose_ranking()
        self._measure()

    def tune(self) -> None:
        pipeline, dataset, scene = self.episodes.pipeline, self.episodes.dataset, self.sorting.scene
        if pipeline and self.on_support and scene:
            self.tuner.submit(partial(_tune_on_support, pipeline, scene.examples), self._tuned)
        elif pipeline and not self.on_support and dataset:
            test = largest_fit(dataset, self.episodes.protocol.but(split="test"))
            results = self.session.project.results
            self.tuner.submit(partial(_tune_on_classes, pipeline, test, results), self._tuned)

    def _tuned(self, outcome: tuple[Mask, str]) -> None:
        mask, words = outcome
        self.session.results_changed.emit()
        self.session.choose(mask=str(mask))
        self.said.emit(words)

    def _follow_examples(self) -> None:
        if self._choose_ranking():
            self._measure()

    def _choose_ranking(self) -> bool:
        """Whether there is a ranking to find that is not already being found."""
        scene = self.sorting.scene if self.on_support else self.episodes.scene
        pipeline = self.episodes.pipeline
        was_able, self._find_ranking = self._find_ranking is not None, None
        if not (self.active and pipeline):
            return False
        if self.mask.base and (table := pipeline.table):
            key: object = table
            self._find_ranking = lambda: computing.Ranking.of_base_classes(table)
        elif not self.mask.base and scene:
            examples = scene.examples
            key = (pipeline.encoder, examples.refs, examples.labels.tolist())
            self._find_ranking = lambda: computing.Ranking.of_support(examples)
        else:
            return False
        if key == self._ranking_for:
            return not (was_able or self.ranking)
        self._ranking_for, self.ranking = key, None
        return True

    def _measure(self) -> None:
        pipeline, protocol, mask = self.episodes.pipeline, self.episodes.protocol, self.mask
        trial, on_support = self.trial, self.on_support
        find_ranking = None if self.ranking else self._find_ranking
        self.problem = ""
        self.changed.emit()
        if self.why_not or not (self.active and pipeline):
            self.measurer.cancel()
            return

        def work() -> Iterator[Update]:
            if find_ranking:
                yield partial(self._show_ranking, find_ranking())
            if pipeline.table and not on_support:
                for better in self._try(pipeline, protocol, [mask], trial):
                    yield partial(self._show_trial, better)

        self.measurer.submit(work, _apply)

    def _draw_curves(self) -> None:
        pipeline, protocol, curves = self.episodes.pipeline, self.episodes.protocol, self.curves
        is_wanted = self.trial and not (curves and curves.finished) and not self.problem
        if pipeline and is_wanted and not self.measurer.busy:
            work = partial(self._try, pipeline, protocol, mask_grid(self.mask), curves)
            self.measurer.submit(work, self._show_curves)

    def _try(
        self, pipeline: Pipeline, protocol: Protocol, masks: list[Mask], so_far: "Trial | None"
    ) -> Iterator["Trial"]:
        """On the measurer alone, which keeps its bench and estimates while only masks change."""
        table, bench = pipeline.table, self._bench
        assert table
        if bench is None or (bench.table, bench.protocol) != (table, protocol):
            plan = plan_tuning(table.dataset, pipeline.encoder.card, protocol)
            bench = self._bench = computing.Bench(table, plan.protocol)
        method = computing.Method.of(pipeline.encoder, pipeline.head)
        yield from computing.try_masks(bench, method, masks, so_far)

    def _give_up(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()

    def _show_trial(self, trial: "Trial") -> None:
        self.trial = trial
        self.changed.emit()

    def _show_curves(self, trial: "Trial | None") -> None:
        self.curves = trial
        self.curves_changed.emit()

    def _show_ranking(self, ranking: "Ranking") -> None:
        self.ranking = ranking
        self.changed.emit()


def _tune_on_classes(pipeline: Pipeline, test: Protocol, folder: Path) -> tuple[Mask, str]:
    assert pipeline.table
    grid = mask_grid(Mask.parse(pipeline.mask))
    results = computing.tuned(pipeline.table.dataset, pipeline.encoder, test, pipeline.head, grid)
    for result in results:
        result.save(folder)
    plain, chosen = results[0], results[-1]
    mask = Mask.parse(chosen.summary.mask)
    figure = f"{chosen.summary.accuracy:.2f}% ± {chosen.summary.ci95:.2f}"
    if mask:
        gain = compare(chosen, plain)
        figure += f", {gain} points against no mask ({gain.verdict})"
    return mask, (
        f"The validation classes chose {_words(mask)}. On the test classes that scores {figure}, "
        "which is kept in Results."
    )


def _tune_on_support(pipeline: Pipeline, examples: "Examples") -> tuple[Mask, str]:
    mask = computing.tune_on_support(examples, pipeline.method())
    return mask, (
        f"Leave-one-out on your support set chose {_words(mask)}. The same images cannot also "
        "measure it: use “How good is it?” in Support."
    )


def _apply(update: Update) -> None:
    update()


def _plain(message: str, error: Exception) -> str:
    """Without the command line's way round a refusal."""
    return error.reason if isinstance(error, SeenClasses) else message


def _words(mask: Mask) -> str:
    return f"the mask {mask}" if mask else "no mask"
