"""The Latents panel: a map of the current episode, of the user's images, or of a run's epochs."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QWidget

from helagui.core.evaluation.points import Points, relabelled, snapshot_points
from helagui.core.evaluation.tsne import tsne
from helagui.core.runs.snapshots import Snapshot
from helagui.gui.state import computing
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, NumberBox, label, slider
from helagui.gui.widgets.latent_map import LEGEND, LatentMap
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder

if TYPE_CHECKING:
    from helagui.core.classify.scene import Scene

Map = tuple[Points, np.ndarray]


class LatentsPanel(QWidget):
    epoch_shown = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._scene: Scene | None = None
        self._snapshots: list[Path] = []
        self._maps: dict[Path, Map] = {}
        self._following = True
        self._drawn: Map | None = None
        self.map = LatentMap(session.selection, session.thumbnails)
        self.placeholder = Placeholder(self.map, "chart-bubble")
        self.seed = NumberBox("t-SNE seed", 0, 999, lambda _: self._draw_afresh())
        self.seed.setPrefix("Seed ")
        save = Button(
            "",
            self.map.open_menu,
            "content-save-outline",
            "flat",
            "Save the map or its coordinates",
        )
        self.slider = slider("Epoch", 0, 0, 0, self._slide)
        self.epoch = label()
        self.epochs = boxed(row(self.slider, self.epoch, grow=self.slider))
        legend = label(LEGEND, "muted")
        for part in (legend, self.seed, save):
            self.placeholder.currentChanged.connect(
                lambda page, part=part: part.setEnabled(not page)
            )
        self.setLayout(
            column(
                row(label("Latents", "heading"), None, self.seed, save),
                self.placeholder,
                self.epochs,
                legend,
                grow=self.placeholder,
            )
        )
        self.worker = Worker(self, "Placing points")
        self.worker.failed.connect(lambda message, _: self.placeholder.say(message))
        self.worker.stopped.connect(
            lambda: self.placeholder.say("The map was cancelled.", {"Draw it": self._draw_afresh})
        )
        # Predictions come first: the map waits until they have stopped changing.
        self._settle = QTimer(self, singleShot=True, interval=120)
        self._settle.timeout.connect(self._map_scene)
        self._recolour = QTimer(self, singleShot=True, interval=300)
        self._recolour.timeout.connect(lambda: self._drawn and self._draw(self._drawn))
        session.data_changed.connect(self._forget_epochs)

    def show_scene(self, scene: "Scene | None", otherwise: str = "") -> None:
        """With no scene and nothing to say, the last map stays, greyed, until the next is ready."""
        if scene is not None and scene is self._scene:
            return
        if scene and self._scene and scene.shows_the_same_as(self._scene):
            self._scene = scene
            self._recolour.start()
            return
        self.worker.cancel()
        self._drawn = None
        if self._snapshots:
            self.map.show_map(None)
        self._scene, self._snapshots = scene, []
        self.epochs.hide()
        self.map.set_stale(True)
        if scene:
            self._settle.start()
        elif otherwise or self.map.points is None:
            self.map.show_map(None)
            self.placeholder.say(otherwise or "The map appears once the images are encoded.")

    def show_epochs(self, snapshots: list[Path]) -> None:
        """Each epoch's map starts from the one before, so that points move only as they learn."""
        same_run = self._snapshots[:1] == snapshots[:1]
        self._following = self._following or not same_run
        self._maps = {path: made for path, made in self._maps.items() if path.exists()}
        self.worker.cancel()
        self._scene, self._drawn, self._snapshots = None, None, snapshots
        self.epochs.setVisible(bool(snapshots))
        self.map.set_stale(not same_run)
        if not snapshots:
            self.placeholder.say("A run's latents appear here, epoch by epoch.")
            self.epoch_shown.emit(None)
            return
        if not same_run:
            self.placeholder.say("Placing the run's latents…")
        maps, seed, dataset = dict(self._maps), self.seed.value(), self.session.dataset

        def chain() -> Iterator[tuple[Path, Map]]:
            plane = None
            for path in snapshots:
                if path not in maps:
                    points = snapshot_points(Snapshot.read(path, dataset))
                    *_, last = tsne(points.features, seed, plane)
                    maps[path] = (points, last)
                plane = maps[path][1]
                yield path, maps[path]

        def keep(made: tuple[Path, Map]) -> None:
            fresh = made[0] not in self._maps
            self._maps[made[0]] = made[1]
            if self._following and (fresh or made[0] == snapshots[-1]):
                with QSignalBlocker(self.slider):
                    self.slider.setValue(snapshots.index(made[0]))
            self._show_epoch()

        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(snapshots) - 1)
        self.worker.submit(chain, keep)

    def _slide(self, position: int) -> None:
        """At its end, the slider follows a run as new epochs arrive."""
        self._following = position == self.slider.maximum()
        self._show_epoch()

    def _show_epoch(self) -> None:
        if self.slider.value() < len(self._snapshots):
            path = self._snapshots[self.slider.value()]
            self.epoch.setText(f"Epoch {int(path.stem)}")
            self.epoch_shown.emit(path)
            if path in self._maps:
                self._draw(self._maps[path])

    def _map_scene(self) -> None:
        scene, seed = self._scene, self.seed.value()

        def place() -> Iterator[Map]:
            assert scene
            points = computing.scene_points(scene)
            for step, made in enumerate(tsne(points.features, seed)):
                if len(made) > 500 or step % 4 == 3:
                    yield points, made
            yield points, made

        if scene and scene.complete:
            self.worker.submit(place, self._draw)
        elif scene:
            self.placeholder.say("The map appears once the images are encoded.")

    def _draw(self, made: Map) -> None:
        self.placeholder.say()
        self.map.set_stale(False)
        self._drawn = points, plane = made
        self.map.show_map(relabelled(points, self._scene) if self._scene else points, plane)

    def _draw_afresh(self) -> None:
        self.map.show_map(None)
        self._forget_epochs()
        self._map_scene()

    def _forget_epochs(self) -> None:
        self._maps.clear()
        if self._snapshots:
            self.show_epochs(self._snapshots)
