"""An exported classifier, with the map of its queries beside them."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from helagui.core.evaluation.points import Points
from helagui.gui.panes.latents.scene_mapper import SceneMapper, Subject
from helagui.gui.panes.support.exported_view import ExportedView
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, label, on_key
from helagui.gui.widgets.latent_map import LatentMap
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder

if TYPE_CHECKING:
    from helagui.core.classify.classifier import Classifier


class ExportedSpace(ExportedView):
    def __init__(self, path: Path, classifier: "Classifier") -> None:
        super().__init__(path, classifier)
        self.map = LatentMap(self.state.selection, self.state.thumbnails)
        self._map_or_why = Placeholder(self.map, "chart-bubble")
        self.fill = Button("", None, "arrow-expand", "flat", "Fill the window with the map (F11)")
        self.fill.setCheckable(True)
        self.fill.toggled.connect(self._fill_with_map)
        side = boxed(column(row(label("Map", "heading"), None, self.fill), self._map_or_why))
        side.setMinimumWidth(240)
        self.body.addWidget(side)
        self.body.setSizes([900, 340])
        on_key(self, "F11", self.fill.toggle, Qt.ShortcutContext.WindowShortcut)
        on_key(side, "Escape", lambda: self.fill.setChecked(False))
        worker = Worker(self, "Placing points")
        worker.failed.connect(lambda message, _: self._map_or_why.say(message))
        worker.stopped.connect(lambda: self._map_or_why.say("The map was cancelled."))
        self._mapper = SceneMapper(worker)
        self._mapper.drawn.connect(self._draw)
        self._mapper.outdated.connect(self._blank)
        self.state.changed.connect(self._feed_map)
        self._feed_map()

    def _feed_map(self) -> None:
        """With no examples to draw, the answers are mapped as labels of a bare pile."""
        scene = self.state.scene
        self._mapper.show(Subject(scene.encoded, None, self.state.labels) if scene else None)

    def _blank(self) -> None:
        self.map.show_map(None)
        self._map_or_why.say("The map appears as the images are encoded.")

    def _draw(self, points: Points, plane: np.ndarray) -> None:
        self._map_or_why.say()
        self.map.show_map(points, plane)

    def _fill_with_map(self, is_filling: bool) -> None:
        self.tabs.setHidden(is_filling)
        self.map.show_pictures(is_filling)
        self.map.show_all()
        (self.map if is_filling else self.tabs.currentWidget()).setFocus()
