"""Live curves of several runs, and one run's reconstructions and attention."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QGridLayout, QWidget

from helagui.core.runs.curves import Curve, Curves, read_pictures
from helagui.core.runs.folder import Run
from helagui.gui.session import Session
from helagui.gui.tasks import Worker
from helagui.gui.widgets.basics import column, label
from helagui.gui.widgets.pictures import Picture, heat_overlay
from helagui.gui.widgets.plots import Plots, pen
from helagui.gui.widgets.thumbnails import to_qimage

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


class RunPictures(QWidget):
    ROWS = ("Validation images", "Reconstructions, from the mean latent", "Spatial attention")

    def __init__(self, session: Session, across: int = 8) -> None:
        super().__init__()
        self.titles = [label(text, "muted") for text in self.ROWS]
        self.rows = [[Picture(session, text) for _ in range(across)] for text in self.ROWS]
        self._worker = Worker(self, torch=False)
        self._snapshot: Path | None = None
        layout = QGridLayout()
        for number, (title, pictures) in enumerate(zip(self.titles, self.rows, strict=True)):
            layout.addWidget(title, 2 * number, 0, 1, across)
            for place, picture in enumerate(pictures):
                picture.setFixedHeight(76)
                layout.addWidget(picture, 2 * number + 1, place)
        self.setLayout(column(layout, None))

    def show_snapshot(self, path: Path | None) -> None:
        if path != self._snapshot:
            self._snapshot = path
            self._worker.submit(
                lambda: read_pictures(path) if path else ([], None, None), self._draw
            )

    def _draw(self, pictures: tuple[list[str], np.ndarray | None, np.ndarray | None]) -> None:
        refs, decoded, attention = pictures
        for title, text, part in zip(self.titles, self.ROWS, pictures, strict=True):
            title.setText(f"{text}: none at this epoch" if part is None else text)
        for place, (original, rebuilt, looked) in enumerate(zip(*self.rows, strict=True)):
            ref = refs[place] if place < len(refs) else ""
            original.show_image(ref)
            rebuilt.show_image(
                "", QPixmap(to_qimage(decoded[place])) if ref and decoded is not None else None
            )
            if ref and attention is not None:
                looked.show_image(ref, heat_overlay(attention[place]))
            else:
                looked.show_image("")
