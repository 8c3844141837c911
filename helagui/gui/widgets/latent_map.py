"""A t-SNE map: hover for a thumbnail, click or lasso to select, drag the selection to a class."""

from collections.abc import Iterable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPolygonF,
)
from PySide6.QtWidgets import QApplication

from helagui.core.evaluation.points import Points
from helagui.core.export.image_tables import map_table
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import on_key
from helagui.gui.widgets.drops import start_drag
from helagui.gui.widgets.pickers import TABLES, pick_target
from helagui.gui.widgets.plot_files import Key
from helagui.gui.widgets.plots import pen
from helagui.gui.widgets.theme import faded, theme
from helagui.gui.widgets.tiles import draw_picture
from helagui.gui.widgets.zooming_map import ZoomingMap, spaced

MARKERS = {"query": ("o", 7), "support": ("s", 10), "prototype": ("star", 19)}
LEGEND = "■ support   ● query   ★ prototype"
REACH, PREVIEW = 9, 84
MOST_PICTURES = 330


class LatentMap(ZoomingMap):
    def __init__(self, selection: Selection, thumbnails: Thumbnails) -> None:
        super().__init__("t-SNE map")
        self.selection, self.thumbnails = selection, thumbnails
        self.points: Points | None = None
        self.shows_pictures = False
        self.pictured: dict[int, QRect] = {}
        """The points that were last drawn as thumbnails, and where."""
        self._grip: QPointF | None = None
        self.hovered: int | None = None
        self._lasso: list[QPoint] = []
        self._grabbed = False
        self._groups: list[tuple[pg.ScatterPlotItem, np.ndarray]] = []
        self.savers["Save the coordinates…"] = self.save_coordinates
        self.setToolTip("")
        self.actions_in_menu["Find similar\tF3"] = selection.similar_wanted.emit
        on_key(self, QKeySequence.StandardKey.SelectAll, lambda: self._select(self.in_sight()))
        self._fade = QTimer(self, singleShot=True, interval=110)
        self._fade.timeout.connect(lambda: self.map.setOpacity(0.25))
        self.rings = pg.ScatterPlotItem(size=15, brush=None)
        selection.changed.connect(self._ring)
        thumbnails.loaded.connect(self._redraw_preview)
        theme().changed.connect(self._rebuild)

    def show_map(self, points: Points | None, plane: np.ndarray | None = None) -> None:
        before, self.points = self.points, points
        theme().tell_apart(filter(None, points.labels if points else []))
        self.plane, self.hovered = np.empty((0, 2)) if plane is None else plane, None
        self.pictured = {}
        if not (
            before and points and (before.labels, before.roles) == (points.labels, points.roles)
        ):
            self._rebuild()
        self._move()

    def set_stale(self, stale: bool) -> None:
        """A stale map is faded, until the one that replaces it is ready.

        Repainting it can wait a moment, for the predictions that are being made meanwhile.
        """
        if not stale:
            self._fade.stop()
            self.map.setOpacity(1)
        elif not self._fade.isActive():
            self._fade.start()

    def show_pictures(self, shown: bool) -> None:
        """Thumbnails in place of as many points as there is room for."""
        self.shows_pictures = shown
        self.viewport().update()

    def save_coordinates(self) -> None:
        if self.points and (path := pick_target(self, "t-SNE", TABLES)):
            map_table(self.points, self.plane).save(path, overwrite=True)

    def key(self) -> Key:
        names = dict.fromkeys(self.points.labels if self.points else [])
        return [(LEGEND, None), *((name or "unknown", theme().of_class(name)) for name in names)]

    def _rebuild(self) -> None:
        """One item for each colour and role: an item with a single style draws much faster."""
        self.map.clear()
        self._groups = []
        if not self.points:
            return
        colours = {name: theme().of_class(name).name() for name in set(self.points.labels)}
        shades = np.array([colours[name] for name in self.points.labels], object)
        roles = np.array(self.points.roles, object)
        shrink = 3 if len(shades) > 600 else 0
        largest = 11 if len(colours) > 20 else 20  # Or many classes' stars would hide all else.
        for role, (symbol, size) in MARKERS.items():
            for shade in dict.fromkeys(shades[roles == role]):
                colour, query = QColor(shade), role == "query"
                outline = pen(theme()["text" if role == "prototype" else "surface"], 1)
                item = pg.ScatterPlotItem(
                    symbol=symbol,
                    size=min(size - shrink, largest),
                    brush=faded(colour, 170 if query else 255),
                    pen=None if query else outline,
                )
                self.map.addItem(item)
                self._groups.append((item, np.flatnonzero((roles == role) & (shades == shade))))
        self.map.addItem(self.rings)
        self._move()

    def _move(self) -> None:
        for item, members in self._groups:
            item.setData(*self.plane[members].T)
        self.frame()
        self._ring()

    def _ring(self) -> None:
        refs, wanted = self.points.refs if self.points else [], self.selection.members
        chosen = [point for point, ref in enumerate(refs) if ref and ref in wanted]
        self.rings.setData(*self.plane[chosen].T, pen=pen(theme()["accent"], 2))
        self.viewport().update()

    def _select(self, points: Iterable[int]) -> None:
        refs = self.points.refs if self.points else []
        self.selection.select([refs[point] for point in points if refs[point]], self)

    def _under(self, place: QPoint) -> int | None:
        for point, spot in self.pictured.items():
            if spot.contains(place):
                return point
        distances = np.hypot(*(self.places() - place.toTuple()).T)
        return int(distances.argmin()) if len(distances) and distances.min() < REACH else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().isalnum():
            self.selection.typed.emit(event.text())
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The middle button, or Shift, drags the map itself."""
        is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if is_shifted or event.button() == Qt.MouseButton.MiddleButton:
            self._grip = event.position()
        elif event.button() == Qt.MouseButton.LeftButton and self.points:
            place = event.position().toPoint()
            point = self._under(place)
            self._lasso = [place]
            ref = "" if point is None else self.points.refs[point]
            self._grabbed = bool(ref) and ref in self.selection.members

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = event.position().toPoint()
        if self._grip is not None:
            self.move_by(event.position() - self._grip)
            self._grip = event.position()
            return
        self.hovered = None if self._lasso else self._under(place)
        if self._lasso and not self._grabbed:
            self._lasso.append(place)
        elif (
            self._lasso
            and (place - self._lasso[0]).manhattanLength() > QApplication.startDragDistance()
        ):
            self._lasso, refs = [], self.selection.refs
            start_drag(self, refs, self.thumbnails.get(refs[0]))
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lasso, self._lasso = QPolygonF([QPointF(place) for place in self._lasso]), []
        self._grip = None
        if not self.points or lasso.isEmpty():
            return
        box = lasso.boundingRect()
        if box.width() + box.height() > REACH:
            inside = (
                lasso.containsPoint(QPointF(*p), Qt.FillRule.WindingFill) for p in self.places()
            )
            self._select(point for point, is_in in enumerate(inside) if is_in)
        else:
            point = self._under(event.position().toPoint())
            self._select([] if point is None else [point])

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered = None
        self.viewport().update()

    def _redraw_preview(self) -> None:
        if self.hovered is not None or self.shows_pictures:
            self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            self.pictured = {}
            if self.points and self.shows_pictures:
                self._draw_pictures(painter, self.points)
            painter.setPen(pen(theme()["accent"], dashed=True))
            painter.setBrush(faded(theme()["accent"], 30))
            painter.drawPolygon(self._lasso)
            if self.points and self.hovered is not None:
                self._preview(painter, self.points, self.hovered)

    def _draw_pictures(self, painter: QPainter, points: Points) -> None:
        side = max(36, round((self.width() * self.height() / MOST_PICTURES) ** 0.5))
        side = min(round(side * self.zoom**0.3), 2 * side)
        sight = np.array([point for point in self.in_sight() if points.refs[point]], int)
        places = self.places()[sight].astype(int)
        painter.setOpacity(self.map.opacity())
        for number in spaced(places, side + 1):
            point, (x, y) = int(sight[number]), places[number].tolist()
            self.pictured[point] = spot = QRect(x - side // 2, y - side // 2, side, side)
            ref, name = points.refs[point], points.labels[point]
            draw_picture(painter, spot, self.thumbnails.get(ref))
            painter.setPen(theme()["line_strong"])
            painter.drawRect(spot.adjusted(0, 0, -1, -1))
            if name:
                painter.fillRect(spot.adjusted(0, side - 4, 0, 0), theme().of_class(name))
            if ref in self.selection.members:
                painter.setPen(pen(theme()["accent"], 3))
                painter.drawRect(spot.adjusted(1, 1, -2, -2))
        painter.setOpacity(1)

    def _preview(self, painter: QPainter, points: Points, point: int) -> None:
        x, y = self.places()[point].astype(int)
        ref, name = points.refs[point], points.labels[point] or "unknown"
        card = QRect(0, 0, PREVIEW + 8, (PREVIEW + 4 if ref else 0) + 22)
        card.moveLeft(x + 12 if x < self.width() / 2 else x - 12 - card.width())
        card.moveTop(max(0, min(y - card.height() // 2, self.height() - card.height())))
        painter.setPen(pen(theme().of_class(points.labels[point])))
        painter.setBrush(theme()["surface"])
        painter.drawRoundedRect(card, 4, 4)
        if ref:
            place = QRect(card.x() + 4, card.y() + 4, PREVIEW, PREVIEW)
            draw_picture(painter, place, self.thumbnails.get(ref))
        painter.setPen(theme()["text"])
        text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, PREVIEW)
        painter.drawText(
            card.adjusted(0, card.height() - 22, 0, 0), Qt.AlignmentFlag.AlignCenter, text
        )
