"""The plots of the Masks pane."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtGui import QColor

from helagui.core.classify.masks import GRIDS, PARAMETERS, Mask
from helagui.gui.widgets.plot_files import Key
from helagui.gui.widgets.plots import Plots, pen
from helagui.gui.widgets.theme import CLASS_COLOURS, faded, theme

if TYPE_CHECKING:
    from helagui.core.evaluation.mask_sweep import Trial
    from helagui.core.evaluation.ranking import Ranking

KIND_COLOURS = dict(zip(GRIDS, map(QColor, CLASS_COLOURS), strict=False))


class InformationPlot(Plots):
    """Features from the most informative to the least. Drag the line; click a feature."""

    def __init__(
        self, dragged: Callable[[float], object], clicked: Callable[[int], object]
    ) -> None:
        super().__init__("Mutual information")
        self._clicked = clicked
        self.plot = self.add_plot("Information (nats) by feature")
        self.every = self.plot.plot(pen=pen(theme()["faint"], 1))
        self.kept = self.plot.plot(pen=None, fillLevel=0, brush=faded(theme()["accent"], 130))
        self.chance = pg.InfiniteLine(
            angle=0,
            pen=pen(theme()["faint"], 1, dashed=True),
            label="shuffled labels, 95%",
            labelOpts={
                "position": 0.72,
                "color": theme()["faint"],
                "anchors": [(0.5, 1), (0.5, 1)],
            },
        )
        self.threshold = pg.InfiniteLine(
            angle=0,
            movable=True,
            pen=pen(QColor(CLASS_COLOURS[1]), 2),
            hoverPen=pen(QColor(CLASS_COLOURS[1]), 4),
        )
        self.threshold.addMarker("o", 0.97, 9)
        self.threshold.sigDragged.connect(lambda line: dragged(max(0.0, line.value())))
        for line in (self.chance, self.threshold):
            self.plot.addItem(line, ignoreBounds=True)
        self.scene().sigMouseClicked.connect(self._click)

    def show_ranking(self, ranking: "Ranking | None", mask: Mask) -> None:
        for item in (self.every, self.kept, self.chance, self.threshold):
            item.setVisible(ranking is not None)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setStyle(showValues=ranking is not None)
        if ranking is None:
            self.set_title(self.plot, "Information (nats) by feature")
            return
        ordered = np.sort(ranking.information)[::-1]
        weights = mask.weights(ordered) if mask else np.ones(len(ordered))
        count = np.count_nonzero(weights)
        self.every.setData(ordered)
        self.kept.setData((ordered * weights)[:count])
        self.chance.setValue(ranking.chance)
        if not self.threshold.moving:
            self.threshold.setValue(mask.value if mask.kind == "boolean" else ordered[count - 1])
        self.plot.setYRange(0, 1.05 * max(ordered[0], ranking.chance, 0.01), padding=0.02)
        self.set_title(self.plot, f"Information (nats): {count:,} of {len(ordered):,} kept")

    def _click(self, event: MouseClickEvent) -> None:
        self._clicked(round(self.plot.vb.mapSceneToView(event.scenePos()).x()))


class AccuracyPlots(Plots):
    """Accuracy against each mask's parameter, with its interval, over no mask's."""

    def __init__(self) -> None:
        super().__init__("Accuracy by mask")
        self.plots, self.lines, self._markers = {}, {}, {}
        self._bands: list[pg.FillBetweenItem] = []
        for place, (kind, colour) in enumerate(KIND_COLOURS.items()):
            self.plots[kind] = plot = self.add_plot(
                f"{kind.capitalize()}, {PARAMETERS[kind]}", 0, place
            )
            plot.getAxis("left").setStyle(showValues=not place)
            plot.getAxis("bottom").setTicks(
                [[(v, f"{v:g}") for v in (0, GRIDS[kind][-1] / 2, GRIDS[kind][-1])]]
            )
            plot.setXRange(0, GRIDS[kind][-1], padding=0.1)
            for name, shade in (("none", theme()["faint"]), (kind, colour)):
                low, high = pg.PlotDataItem(), pg.PlotDataItem()
                self._bands.append(band := pg.FillBetweenItem(low, high, faded(shade, 55)))
                plot.addItem(band)
                self.lines[kind, name] = (
                    low,
                    plot.plot(pen=pen(shade, 2, dashed=name == "none")),
                    high,
                )
            self._markers[kind] = pg.InfiniteLine(pen=pen(QColor(CLASS_COLOURS[1]), 1))
            plot.addItem(self._markers[kind], ignoreBounds=True)
        self.show_trial(None)

    def show_trial(self, trial: "Trial | None") -> None:
        scores = {mask: trial.accuracy(mask) for mask in trial.predicted} if trial else {}
        for (kind, name), lines in self.lines.items():
            own = [(mask.value, *score) for mask, score in scores.items() if mask.kind == name]
            if name == "none":
                own = [(x, *point[1:]) for point in own for x in (0, GRIDS[kind][-1])]
            x, mean, reach = np.array(own).reshape(-1, 3).T
            for line, y in zip(lines, (mean - reach, mean, mean + reach), strict=True):
                line.setData(x, y)
        self.plots["boolean"].getAxis("left").setStyle(showValues=bool(scores))
        for band in self._bands:
            band.setVisible(bool(scores))
        for plot in self.plots.values():  # Faded until every episode is in.
            plot.vb.setOpacity(1 if trial and trial.finished else 0.45)
        if scores:
            low = min(m - r for m, r in scores.values())
            high = max(m + r for m, r in scores.values())
            for plot in self.plots.values():
                plot.setYRange(low, min(high, 100))

    def key(self) -> Key:
        return [("Accuracy (%), with 95% intervals over episodes. Dashed: no mask.", None)]

    def mark(self, mask: Mask) -> None:
        for kind, marker in self._markers.items():
            marker.setVisible(kind == mask.kind)
            marker.setValue(mask.value)
