"""The kept results as curves of accuracy against shots."""

from PySide6.QtWidgets import QComboBox, QWidget

from helagui.core.evaluation.shots import Curves
from helagui.gui.panes.results.evaluation_bar import EvaluationBar
from helagui.gui.widgets.basics import Button, ChoiceBox
from helagui.gui.widgets.figures import Captioned, ShotsPlot
from helagui.gui.widgets.layouts import column, row


class ShotsView(QWidget):
    def __init__(self, bar: EvaluationBar) -> None:
        super().__init__()
        self._tasks: dict[str, Curves] = {}
        self.task = ChoiceBox("Data set and protocol", {}, lambda _: self._draw())
        self.task.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.measure = Button(
            "Evaluate at 1 to 20 shots",
            bar.evaluate_series,
            "play",
            hint="The encoder, head and mask chosen above, at as many shots as the classes allow",
        )
        self.plot = ShotsPlot()
        self.plot.describe = lambda: self.task.key or ""
        self.plot.why_unfinished = lambda: "An evaluation is under way." if bar.busy else ""
        self.view = Captioned(self.plot)
        self.view.title.hide()  # The list says it.
        self.setLayout(
            column(row(self.task, self.measure, grow=self.task), self.view, grow=self.view)
        )
        bar.changed.connect(lambda: self.measure.disable_because(bar.session.awaiting_data))
        self.measure.disable_because(bar.session.awaiting_data)

    def show_tasks(self, tasks: dict[str, Curves]) -> None:
        """Of the tasks whose points have changed, it turns to the one with the longest curve."""
        changed = [name for name, curves in tasks.items() if curves != self._tasks.get(name)]
        self._tasks = tasks
        self.task.offer({name: name for name in tasks})
        if changed:
            self.task.show_key(max(changed, key=lambda name: max(map(len, tasks[name].values()))))
        self._draw()

    def _draw(self) -> None:
        self.plot.show_curves(self._tasks.get(self.task.key, {}))
        self.view.refresh()
