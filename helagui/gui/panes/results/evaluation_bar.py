"""The protocol, and the button that measures a method by it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from helagui.core.base.errors import UserError
from helagui.core.classify.masks import Mask
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.leakage import SeenClasses
from helagui.core.evaluation.planning import EvaluationPlan, plan_evaluation
from helagui.core.evaluation.results import Result
from helagui.core.evaluation.shots import plan_run_tests, plan_series
from helagui.core.features.names import pending_download
from helagui.core.improvement_plans import pretrained_beneath
from helagui.core.runs.folder import Run
from helagui.core.runs.improvements import SECOND_ENCODER, Recipe
from helagui.gui.panes.common.protocol_controls import ProtocolControls
from helagui.gui.state import computing
from helagui.gui.state.pipeline import Pipeline
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, ChoiceBox, NumberBox
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice

IMPROVE = {
    "": "Without Improve",
    "inductive": "Improve in each episode, from its examples",
    "transductive": "Improve in each episode, from its queries too (transductive)",
}


class EvaluationBar(QWidget):
    evaluated = Signal(object)
    changed = Signal()
    """It began or ended some work, or became able to."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.plan: EvaluationPlan | None = None
        """What the controls show: the user's own changes, and the usual values for the rest."""
        self._asked, self._asked_of = Protocol(), ""
        self._planned_for: object = None
        self._wanted: Callable[[], None] | None = None
        self._anyway: Callable[[], object] = self.evaluate
        self.controls = ProtocolControls(self._set_protocol, "episodes")
        self.run = Button(
            "Evaluate",
            self.evaluate,
            "play",
            "primary",
            "Measure the encoder, head and mask chosen above (Ctrl+Enter)",
        )
        self.run.setShortcut("Ctrl+Return")
        self.notice = Notice()
        self.improve = ChoiceBox("Improve in each episode", IMPROVE, self._set_improve)
        self.minutes = NumberBox("Minutes of Improve an episode", 0, 600, self._set_improve)
        self.minutes.setSpecialValueText("No tuning")
        self.minutes.setSuffix(" min an episode")
        self.minutes.hide()
        controls = row(self.controls, None, self.run), row(self.improve, self.minutes, None)
        self.setLayout(column(*controls, self.notice))
        self.worker = self.notice.follow(Worker(self, "Evaluating"))
        self.worker.failed.connect(self._offer_anyway)
        self.worker.idle.connect(self.changed)
        session.readiness_changed.connect(self._follow_session)
        self._follow_session()

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._wanted is not None

    def evaluate(self, allow_seen: bool = False, series: bool = False) -> None:
        """Now, or as soon as the data and the encoder are ready. A `series` varies the shots."""
        pipeline, plan, folder = self.session.pipeline, self.plan, self.session.project.results
        improve, minutes = self.improve.key, self.minutes.value()

        def measure(pipeline: Pipeline, dataset: Dataset, test: Protocol) -> Result:
            if improve:
                recipe, transductive = _recipe(pipeline, minutes), improve == "transductive"
                return computing.evaluate_improve(
                    dataset, recipe, test, transductive, pipeline.head
                )
            encoder, head, mask = pipeline.encoder, pipeline.head, pipeline.mask
            return computing.evaluate(dataset, encoder, test, head, mask, allow_seen)

        def work() -> Iterator[Result]:
            assert pipeline
            assert plan
            for test in plan_series(plan, Mask.parse(pipeline.mask)) if series else [plan.protocol]:
                yield measure(pipeline, plan.dataset, test).save(folder)

        self._anyway = partial(self.evaluate, allow_seen=True, series=series)
        self._wanted = None if pipeline and plan else partial(self.evaluate, allow_seen, series)
        if not self._wanted:
            self.worker.enqueue(work, self.evaluated.emit)
        self.changed.emit()

    def evaluate_series(self) -> None:
        self.evaluate(series=True)

    def evaluate_runs(self, runs: list[Run], allow_seen: bool = False) -> None:
        """Each with its own head and no mask, by as much of the protocol as the user has set."""
        dataset, folder = self.session.checked_dataset, self.session.project.results
        asked = self._asked

        def work() -> Iterator[Result]:
            assert dataset
            for run in runs:
                encoder = computing.load_encoder(run.path)
                for plan in plan_run_tests(dataset, encoder.card, asked, allow_seen):
                    result = computing.evaluate(
                        plan.dataset, encoder, plan.protocol, allow_seen=allow_seen
                    )
                    yield result.save(folder)

        self._anyway = lambda: self.evaluate_runs(runs, allow_seen=True)
        if dataset:
            self.worker.enqueue(work, self.evaluated.emit)
        else:
            self.notice.say(self.session.awaiting_data)
        self.changed.emit()

    def _set_improve(self, _value: object) -> None:
        """Tuning takes its minutes in every episode, so there are then few by default."""
        is_on = bool(self.improve.key)
        self.minutes.setVisible(is_on)
        self._set_protocol(
            episodes=Recipe(minutes=self.minutes.value() if is_on else 0).usual_episodes
        )

    def _set_protocol(self, **changes: Any) -> None:
        self._asked = self._asked.but(**changes)
        self._replan()

    def _replan(self) -> None:
        dataset, encoder = self.session.checked_dataset, self.session.encoder
        if dataset and dataset.fingerprint != self._asked_of:
            self._asked, self._asked_of = Protocol(), dataset.fingerprint
        # In the window, a mask was chosen on the validation classes, so they cannot report it.
        masked = bool(Mask.parse(self.session.project.choices.mask))
        key = (dataset, encoder, masked, self._asked.model_dump(exclude_unset=True))
        if key == self._planned_for:
            return
        self._planned_for, self.plan = key, None
        if dataset:  # Evaluating refuses seen classes, and offers to go ahead.
            card = encoder.card if encoder else None
            self.plan = plan_evaluation(
                dataset, card, self._asked, held_out=masked, shrink=True, allow_seen=True
            )
        self.controls.show_protocol(self.plan.protocol if self.plan else self._asked)

    def _follow_session(self) -> None:
        self._replan()
        self.run.disable_because(self.session.awaiting_data)
        if self._wanted:
            self._wanted()
        self.changed.emit()

    def _offer_anyway(self, message: str, error: Exception) -> None:
        if isinstance(error, SeenClasses):
            self.notice.say(error.reason, {"Evaluate anyway, marked": self._anyway})


def _recipe(pipeline: Pipeline, minutes: int) -> Recipe:
    """With the second encoder if that is here. The result's title says which it had."""
    if Mask.parse(pipeline.mask):
        raise UserError("Improve takes no mask. Switch the mask off first.")
    second = "" if pending_download(SECOND_ENCODER) else SECOND_ENCODER
    return Recipe(encoder=pretrained_beneath(pipeline.encoder.name), second=second, minutes=minutes)
