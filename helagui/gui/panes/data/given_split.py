"""Accuracy on the test images that came with a data set."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from helagui.core.export.sheets import Cell, Sheet
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, label
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.tables import SheetView

if TYPE_CHECKING:
    from helagui.core.evaluation.as_given import GivenResult

ABOUT = "Every training image is an example, and the accuracy is that on the test images."


class GivenSplit(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.run = Button("Evaluate as given", self.evaluate, "play", "primary")
        self.result = label(ABOUT, wrap=True)
        self.classes = SheetView("Accuracy on each class's test images")
        notice = Notice()
        self.worker = notice.follow(Worker(self, "Evaluating"))
        top = row(self.result, self.run, grow=self.result)
        self.setLayout(column(top, notice, self.classes, margin=6, grow=self.classes))
        session.pipeline_changed.connect(self._clear)
        session.readiness_changed.connect(self._enable)
        self._enable()

    def evaluate(self) -> None:
        dataset, pipeline = self.session.checked_dataset, self.session.data_pipeline

        def work() -> "GivenResult":
            from helagui.core.evaluation.as_given import evaluate_as_given  # It imports torch.

            assert dataset
            assert pipeline
            return evaluate_as_given(dataset, pipeline.encoder, pipeline.head, pipeline.mask)

        self.worker.submit(work, self._show)

    def _show(self, result: "GivenResult") -> None:
        self.result.setText(result.sentence)
        rows: list[list[Cell]] = [[name, *counts] for name, counts in result.by_class.items()]
        self.classes.show_sheet(Sheet(["class", "right", "images"], rows), first_stretches=True)

    def _clear(self) -> None:
        self.worker.cancel()
        self.result.setText(ABOUT)
        self.classes.show_sheet(Sheet([], []))

    def _enable(self) -> None:
        self.run.disable_because(self.session.awaiting_data or self.session.awaiting_encoder)
