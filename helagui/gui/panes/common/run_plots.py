"""Live curves of several runs."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor

from helagui.core.base.errors import listing
from helagui.core.runs.curves import Curve, Curves
from helagui.core.runs.folder import Run
from helagui.core.runs.naming import backbone_name
from helagui.core.runs.titles import plan_if_any
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.plot_files import Key
from helagui.gui.widgets.plots import Plots, pen

TRAINING, VALIDATION = "Training accuracy (%)", "Validation accuracy (%), 1-shot dashed"
Places = Mapping[str, tuple[int, int, int]]
"""The row, column and span of each plot."""
_TOP_ROW: Places = {VALIDATION: (0, 0, 2), TRAINING: (0, 2, 1)}
Drawn = dict[Run, dict[str, Curve]]


def _plot_of(curve: str) -> str:
    if curve.startswith("val_"):
        return VALIDATION
    return TRAINING if curve == "train_accuracy" else curve.replace("_", " ").capitalize()


class RunPlots(Plots):
    def __init__(self, titles: Mapping[Run, str], top_row: Places = _TOP_ROW) -> None:
        super().__init__("Training curves")
        self._run_titles, self._top_row = titles, top_row
        self.lines: dict[tuple[Run, str], pg.PlotDataItem] = {}
        self._readers: dict[Run, Curves] = {}
        self._colours: Mapping[Run, QColor] = {}
        self._worker = Worker(self, torch=False)
        self._curves: dict[tuple[Run, str], Curve] = {}
        self._plots: dict[str, pg.PlotItem] = {}
        self._more = QTimer(self, singleShot=True, interval=10)
        self._more.timeout.connect(self._draw_more)
        self.describe = self._describe
        self.why_unfinished = lambda: "It is still being drawn." if self._more.isActive() else ""

    def show_runs(self, colours: Mapping[Run, QColor]) -> None:
        """Call it often: it reads only what is new, and draws only if there was any."""
        if self._worker.busy or self._more.isActive():
            return
        readers = self._readers = {run: self._readers.get(run) or Curves(run) for run in colours}
        same, self._colours = colours == self._colours, colours

        def read() -> Drawn | None:
            if not sum(reader.refresh() for reader in readers.values()) and same:
                return None
            return {run: reader.thinned() for run, reader in readers.items()}

        self._worker.submit(read, self._draw)

    def key(self) -> Key:
        runs = [(self._in_key(run), colour) for run, colour in self._colours.items()]
        return [*runs, ("Across: training steps", None)]

    def _in_key(self, run: Run) -> str:
        status, title = run.status(), self._run_titles.get(run, run.name)
        return (
            title if status.state == "finished" else f"{title} (unfinished: step {status.step:,})"
        )

    def _describe(self) -> str:
        plans = [plan for run in self._colours if (plan := plan_if_any(run))]
        if not plans:
            return "Improve, on the examples and the pile"
        data = listing(sorted({plan.data.title for plan in plans}))
        backbones = listing(sorted({backbone_name(plan.settings) for plan in plans}))
        counts = listing(sorted({f"{plan.settings.validation_episodes:,}" for plan in plans}))
        return f"Training on {data}, with {backbones}. Each validation has {counts} episodes"

    def _draw(self, runs: Drawn | None) -> None:
        if runs is not None:
            self._curves = {
                (run, name): curve for run, curves in runs.items() for name, curve in curves.items()
            }
            self._draw_more()

    def _draw_more(self) -> None:
        """pyqtgraph is slow to make a plot, so the window gets a turn after each new one."""
        titles = {_plot_of(name) for _, name in self._curves}
        if self._plots.keys() - titles:
            self.remove_plots()
            self._plots, self.lines = {}, {}
        for run, name in self.lines.keys() - self._curves.keys():
            self._plots[_plot_of(name)].removeItem(self.lines.pop((run, name)))
        for (run, name), curve in self._curves.items():
            if (title := _plot_of(name)) not in self._plots:
                self._make_plot(title)
                self._more.start()
                return
            if (run, name) not in self.lines:
                # Qt draws lines wider than a pixel slowly, so only the short curves have them.
                width = 2 if title == VALIDATION else 1
                style = pen(self._colours[run], width, dashed=name == "val_1_shot")
                self.lines[run, name] = self._plots[title].plot(pen=style)
            line = self.lines[run, name]
            if not np.array_equal((line.xData, line.yData), curve):
                colour, lone = self._colours[run], len(curve[0]) == 1
                line.setData(
                    *curve,
                    symbol="o" if lone else None,
                    symbolSize=5,
                    symbolBrush=colour,
                    symbolPen=None,
                )

    def _make_plot(self, title: str) -> None:
        row, column = divmod(len(self._plots.keys() - self._top_row.keys()), 3)
        self._plots[title] = self.add_plot(title, *self._top_row.get(title, (1 + row, column, 1)))
        self._plots[title].setLimits(xMin=0, minXRange=5)
        self._plots[title].getAxis("left").setWidth(42)
        self.ci.layout.setRowStretchFactor(0, 2)
