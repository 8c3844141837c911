"""The protocol, and the button that measures a method by it."""

from collections.abc import Callable, Iterator
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from helagui.core.data.episodes import Protocol, largest_fit, usual_tests
from helagui.core.evaluation.leakage import SeenClasses
from helagui.core.evaluation.results import Result
from helagui.core.runs.folder import Run
from helagui.gui.panes.common.protocol_controls import ProtocolControls
from helagui.gui.state import computing
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice


class EvaluationBar(QWidget):
    evaluated = Signal(object)
    changed = Signal()
    """It began or ended some work, or became able to."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.protocol = session, Protocol()
        self._fitted_to, self._wanted = "", False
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
        self.setLayout(column(row(self.controls, None, self.run), self.notice))
        self.worker = self.notice.follow(Worker(self, "Evaluating"))
        self.worker.failed.connect(self._offer_anyway)
        self.worker.idle.connect(self.changed)
        session.readiness_changed.connect(self._follow_tools)
        self._follow_tools()

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._wanted

    def evaluate(self, allow_seen: bool = False) -> None:
        """Now, or as soon as the data and the encoder are ready."""
        pipeline, protocol, folder = (
            self.session.pipeline,
            self.protocol,
            self.session.project.results,
        )
        self._wanted = not (pipeline and pipeline.table)

        def work() -> Result:
            assert pipeline
            assert pipeline.table
            dataset = pipeline.table.dataset
            result = computing.evaluate(
                dataset, pipeline.encoder, protocol, pipeline.head, pipeline.mask, allow_seen
            )
            return result.save(folder)

        self._anyway = lambda: self.evaluate(allow_seen=True)
        if not self._wanted:
            self.worker.enqueue(work, self.evaluated.emit)
        self.changed.emit()

    def evaluate_runs(self, runs: list[Run], allow_seen: bool = False) -> None:
        """As a paper would, whatever the controls say."""
        dataset, folder = self.session.checked_dataset, self.session.project.results

        def work() -> Iterator[Result]:
            assert dataset
            for run in runs:
                encoder = computing.load_encoder(run.path)
                for protocol in usual_tests(dataset):
                    yield computing.evaluate(
                        dataset, encoder, protocol, allow_seen=allow_seen
                    ).save(folder)

        self._anyway = lambda: self.evaluate_runs(runs, allow_seen=True)
        if dataset:
            self.worker.enqueue(work, self.evaluated.emit)
        else:
            self.notice.say(self.session.awaiting_data)
        self.changed.emit()

    def _set_protocol(self, **changes: Any) -> None:
        self.protocol = self.protocol.but(**changes)

    def _follow_tools(self) -> None:
        dataset = self.session.checked_dataset
        if dataset and dataset.fingerprint != self._fitted_to:
            self._fitted_to = dataset.fingerprint
            self.protocol = largest_fit(dataset, Protocol())
        self.controls.show_protocol(self.protocol)
        self.run.disable_because(self.session.awaiting_data)
        if self._wanted:
            self.evaluate()
        self.changed.emit()

    def _offer_anyway(self, message: str, error: Exception) -> None:
        if isinstance(error, SeenClasses):
            self.notice.say(error.reason, {"Evaluate anyway, marked": self._anyway})
