"""Plots that are made to be saved: finished t-SNE maps, and accuracy against shots."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from helagui.core.evaluation.maps import Map
from helagui.core.evaluation.points import Points
from helagui.core.evaluation.shots import Curves
from helagui.gui.widgets.basics import label
from helagui.gui.widgets.latent_map import LEGEND, MARKERS
from helagui.gui.widgets.layouts import column
from helagui.gui.widgets.plot_files import Key, key_html
from helagui.gui.widgets.plots import Plots, pen
from helagui.gui.widgets.theme import CLASS_COLOURS, faded, theme

MOST_NAMED = 64
ACROSS = 3


class MapFigure(Plots):
    """One or more maps of the same classes. Where colours repeat, the classes are numbered too."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.maps: Mapping[str, Map] = {}

    def show_maps(self, maps: Mapping[str, Map]) -> None:
        """By their titles."""
        self.maps = maps
        self.remove_plots()
        theme().tell_apart(self._classes)
        across = 2 if len(maps) == 4 else ACROSS
        for number, (title, (points, plane)) in enumerate(maps.items()):
            plot = self.add_plot(title, *divmod(number, across))
            for side in ("left", "bottom"):
                plot.hideAxis(side)
            plot.vb.setBorder(pen(theme()["faint"], 1))
            plot.vb.setDefaultPadding(0.06)
            self._scatter(plot, points, plane)
            if self._is_numbered:
                self._number(plot, points, plane)

    def key(self) -> Key:
        has_roles = any("support" in points.roles for points, _ in self.maps.values())
        key = [
            (f"{number} {name}" if self._is_numbered else name, theme().of_class(name))
            for number, name in enumerate(self._classes, 1)
            if len(self._classes) <= MOST_NAMED
        ]
        return [*key, (LEGEND, None)] if has_roles else key

    @property
    def _classes(self) -> list[str]:
        return list(dict.fromkeys(n for points, _ in self.maps.values() for n in points.labels))

    @property
    def _is_numbered(self) -> bool:
        return len(CLASS_COLOURS) < len(self._classes) <= MOST_NAMED

    def _scatter(self, plot: pg.PlotItem, points: Points, plane: np.ndarray) -> None:
        """One item for each colour and role: an item with a single style draws much faster."""
        colours = {name: theme().of_class(name).name() for name in self._classes}
        shades, roles = np.array([colours[name] for name in points.labels]), np.array(points.roles)
        shrink = 0.8 if len(plane) < 2000 else 0.45
        for role, (symbol, size) in MARKERS.items():
            for shade in dict.fromkeys(shades[roles == role].tolist()):
                dots = pg.ScatterPlotItem(
                    *plane[(roles == role) & (shades == shade)].T,
                    symbol=symbol,
                    size=size * shrink,
                    brush=faded(pg.mkColor(shade), 170 if role == "query" else 255),
                    pen=None if role == "query" else pen(pg.mkColor("black"), 0.7),
                )
                plot.addItem(dots)

    def _number(self, plot: pg.PlotItem, points: Points, plane: np.ndarray) -> None:
        labels = np.array(points.labels, object)
        for number, name in enumerate(self._classes, 1):
            border = pen(theme().of_class(name), 1)
            badge = pg.TextItem(
                str(number), "black", anchor=(0.5, 0.5), fill="white", border=border
            )
            badge.textItem.document().setDocumentMargin(1)
            badge.setPos(*_densest(plane[labels == name]))
            plot.addItem(badge, ignoreBounds=True)


def _densest(places: np.ndarray) -> np.ndarray:
    """The middle of a class that lies in two parts would be in neither."""
    some = places[:: len(places) // 200 + 1]
    distances = np.linalg.norm(some[:, None] - some, axis=2)
    return some[np.quantile(distances, 0.3, axis=1).argmin()]


class ShotsPlot(Plots):
    def __init__(self) -> None:
        super().__init__("Accuracy against shots")
        self.curves: Curves = {}
        self.plot = self.add_plot()
        self.plot.showGrid(y=True, alpha=0.2)
        self.plot.setLabels(left="Accuracy (%)", bottom="Shots")

    def show_curves(self, curves: Curves) -> None:
        self.curves = curves
        self.plot.clear()
        for number, points in enumerate(curves.values()):
            colour, is_repeat = theme().nth(number), number >= len(CLASS_COLOURS)
            across = np.log2([point.shots for point in points])
            means, spreads = np.array([point.score for point in points]).T
            bars = np.repeat(across, 2), np.stack([means - spreads, means + spreads], 1).ravel()
            self.plot.plot(*bars, connect="pairs", pen=pen(colour, 1))
            self.plot.plot(across, means, pen=pen(colour, 2, dashed=is_repeat))
            self.plot.addItem(pg.ScatterPlotItem(across, means, size=6, brush=colour, pen=None))
        shots = sorted({point.shots for points in curves.values() for point in points})
        self.plot.getAxis("bottom").setTicks([[(np.log2(count), str(count)) for count in shots]])

    def key(self) -> Key:
        seeds = {point.seeds for points in self.curves.values() for point in points}
        meanings = ["95% interval over episodes"] if 1 in seeds else []
        if seeds - {1}:
            meanings.append("standard deviation where there are several training seeds")
        key = []
        for number, (title, points) in enumerate(self.curves.items()):
            counts = sorted({point.seeds for point in points})
            notes = [f"{' or '.join(map(str, counts))} seeds"] if counts != [1] else []
            notes += ["dashed"] if number >= len(CLASS_COLOURS) else []
            key.append((f"{title} ({', '.join(notes)})" if notes else title, theme().nth(number)))
        return [*key, (f"Bars: {'; '.join(meanings)}.", None)]


class Captioned(QWidget):
    """A plot with the title and the key that it is saved with."""

    def __init__(self, plots: Plots) -> None:
        super().__init__()
        self.plots = plots
        self.title, self._key = label(wrap=True), label(wrap=True)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self.setLayout(column(self.title, plots, self._key, grow=plots))

    def refresh(self) -> None:
        self.title.setText(self.plots.describe())
        self._key.setText(key_html(self.plots.key()))
