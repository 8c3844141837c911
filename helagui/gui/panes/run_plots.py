"""Live curves of several runs."""

from collections.abc import Mapping

import pyqtgraph as pg
from PySide6.QtGui import QColor

from helagui.core.runs.curves import Curve, Curves
from helagui.core.runs.folder import Run
from helagui.gui.tasks import Worker
from helagui.gui.widgets.plots import Plots, pen

TRAINING, VALIDATION = "Training accuracy (%)", "Validation accuracy (%), 1-shot dashed"
Drawn = dict[Run, dict[str, Curve]]


def _plot_of(curve: str) -> str:
    if curve.startswith("val_"):
        return VALIDATION
    return TRAINING if curve == "train_accuracy" else curve.replace("_", " ").capitalize()


class RunPlots(Plots):
    def __init__(self) -> None:
        super().__init__("Training curves")
        self.lines: dict[tuple[Run, str], pg.PlotDataItem] = {}
        self._readers: dict[Run, Curves] = {}
        self._colours: Mapping[Run, QColor] = {}
        self._worker = Worker(self, torch=False)
        self._drawn: object = None

    def show_runs(self, colours: Mapping[Run, QColor]) -> None:
        """Call it often: it reads only what is new, and draws only if there was any."""
        if self._worker.busy:
            return
        readers = self._readers = {run: self._readers.get(run) or Curves(run) for run in colours}
        same, self._colours = colours == self._colours, colours

        def read() -> Drawn | None:
            if not sum(reader.refresh() for reader in readers.values()) and same:
                return None
            return {run: reader.thinned() for run, reader in readers.items()}

        self._worker.submit(read, self._draw)

    def _draw(self, runs: Drawn | None) -> None:
        if runs is None:
            return
        keys = {(run, name): self._colours[run] for run, curves in runs.items() for name in curves}
        if keys != self._drawn:
            self._drawn = keys
            self._lay_out(keys)
        for (run, name), line in self.lines.items():
            line.setData(*runs[run][name])

    def _lay_out(self, keys: Mapping[tuple[Run, str], QColor]) -> None:
        self.remove_plots()
        titles = dict.fromkeys(_plot_of(name) for _, name in keys)
        losses = [title for title in titles if title not in (TRAINING, VALIDATION)]
        plots = {
            VALIDATION: self.add_plot(VALIDATION, 0, 0, span=2),
            TRAINING: self.add_plot(TRAINING, 0, 2),
        }
        plots |= {title: self.add_plot(title, 1 + n // 3, n % 3) for n, title in enumerate(losses)}
        self.ci.layout.setRowStretchFactor(0, 2)
        self.lines = {}
        for (run, name), colour in keys.items():
            plot = plots[_plot_of(name)]
            plot.getAxis("left").setWidth(36)
            # Qt draws lines wider than a pixel slowly, so only the short curves have them.
            width = 2 if name.startswith("val_") else 1
            self.lines[run, name] = plot.plot(pen=pen(colour, width, dashed=name == "val_1_shot"))
