"""A plane of points that can be zoomed into and moved about, by mouse or by key."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QWheelEvent

from helagui.gui.widgets.basics import on_key
from helagui.gui.widgets.plots import Plots
from helagui.gui.widgets.zooming import ARROWS, STEP, ZOOM_KEYS

MOST, MARGIN = 200.0, 0.07


class ZoomingMap(Plots):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.plane = np.empty((0, 2))
        self.zoom = 1.0
        self._focus = np.full(2, 0.5)
        """The spot that is in the middle, as shares of the whole map's sides."""
        self.map = self.add_plot()
        self.map.hideAxis("left")
        self.map.hideAxis("bottom")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for key, factor in ZOOM_KEYS.items():
            on_key(self, key, partial(self.zoom_by, factor))
        for key, way in ARROWS.items():
            on_key(self, key, partial(self.move_by, QPointF(*way) * -80))
        on_key(self, "Home", self.show_all)

    def places(self) -> np.ndarray:
        """Where each point is in this widget, in pixels."""
        self.map.vb.prepareForPaint()
        to_widget = self.map.vb.childGroup.deviceTransform(self.viewportTransform())
        return self.plane * (to_widget.m11(), to_widget.m22()) + (to_widget.dx(), to_widget.dy())

    def in_sight(self) -> np.ndarray:
        """Those points' numbers."""
        places = self.places()
        return np.flatnonzero(((places >= 0) & (places < self.size().toTuple())).all(1))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """What is at `about` stays there."""
        before, self.zoom = self.zoom, min(max(self.zoom * factor, 1), MOST)
        offset = about - self.rect().toRectF().center() if about else QPointF()
        self.move_by(offset * (1 - self.zoom / before))

    def move_by(self, pixels: QPointF) -> None:
        shares = np.array([-pixels.x() / self.width(), pixels.y() / self.height()])
        half = 0.5 / self.zoom
        self._focus = (self._focus + shares / self.zoom).clip(half, 1 - half)
        self.frame()

    def show_all(self) -> None:
        self.zoom_by(1 / MOST)

    def frame(self) -> None:
        """Bring the part that is zoomed into in sight, as after the points have moved."""
        if len(self.plane):
            extent = np.ptp(self.plane, axis=0) + 1e-9
            corner, sides = self.plane.min(0) - MARGIN * extent, (1 + 2 * MARGIN) * extent
            middle, half = corner + self._focus * sides, sides / self.zoom / 2
            across, upward = zip(middle - half, middle + half, strict=True)
            self.map.setRange(xRange=across, yRange=upward, padding=0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(STEP ** (event.angleDelta().y() / 240), event.position())


def spaced(places: np.ndarray, side: int) -> list[int]:
    """The numbers of as many points as can have a square round them that overlaps no other."""
    chosen, free = [], np.arange(len(places))
    while len(free):
        chosen.append(int(free[0]))
        across, upward = np.abs(places[free] - places[free[0]]).T
        free = free[(across >= side) | (upward >= side)]
    return chosen
