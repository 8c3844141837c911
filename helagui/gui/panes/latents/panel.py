"""The Latents panel: a map of the current episode, of the user's images, or of a run's epochs."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from helagui.core.evaluation.maps import Map, epoch_maps
from helagui.core.evaluation.points import Points
from helagui.core.runs.folder import Run
from helagui.core.runs.titles import describe_epochs, encoder_title
from helagui.gui.panes.latents.scene_mapper import SceneMapper, Subject
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, NumberBox, filler, label, slider
from helagui.gui.widgets.latent_map import LEGEND, LatentMap
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder

KEYS = "+ − zoom  ·  arrows or Shift+drag move  ·  Ctrl+A selects all in sight  ·  Esc leaves"


class LatentsPanel(QWidget):
    epoch_shown = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._snapshots: list[Path] = []
        self._maps: dict[Path, Map] = {}
        self._following = True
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
        self.pictures = Button("", None, "image-outline", "flat", "Show thumbnails for points")
        self.fill = Button("", None, "arrow-expand", "flat", "Fill the window with the map (F11)")
        for button in (self.pictures, self.fill):
            button.setCheckable(True)
        self.pictures.toggled.connect(self.map.show_pictures)
        self.fill.toggled.connect(self._set_filling)
        self._keys = filler(KEYS, at_right=True)
        self._keys.hide()
        self.slider = slider("Epoch", 0, 0, 0, self._slide)
        self.epoch = label()
        self.epochs = boxed(row(self.slider, self.epoch, grow=self.slider))
        legend = label(LEGEND, "muted")
        for part in (legend, self.seed, self.pictures, save):
            self.placeholder.currentChanged.connect(
                lambda page, part=part: part.setEnabled(not page)
            )
        self.setLayout(
            column(
                row(label("Latents", "heading"), None, self.seed, save, self.pictures, self.fill),
                self.placeholder,
                self.epochs,
                row(legend, self._keys, grow=self._keys),
                grow=self.placeholder,
            )
        )
        self.worker = Worker(self, "Placing points")
        self.worker.failed.connect(lambda message, _: self.placeholder.say(message))
        self.worker.stopped.connect(
            lambda: self.placeholder.say("The map was cancelled.", {"Draw it": self._draw_afresh})
        )
        self.mapper = SceneMapper(self.worker)
        self.mapper.drawn.connect(self._draw)
        self.mapper.outdated.connect(self._fade)
        self.map.describe, self.map.why_unfinished = self._describe, self._why_unfinished
        session.data_changed.connect(self._forget_epochs)

    def show_subject(self, subject: Subject | None, otherwise: str = "") -> None:
        """With nothing to show or to say, the last map stays, greyed, until the next is ready."""
        if self._snapshots:
            self.worker.cancel()
            self.map.show_map(None)
        self._snapshots = []
        self.epochs.hide()
        self.mapper.show(subject)
        if subject is None and otherwise:
            self.map.show_map(None)
            self.placeholder.say(otherwise)
        elif self.map.points is None and not (subject and subject.pile.complete):
            self.placeholder.say("The map appears as the images are encoded.")

    def show_epochs(self, snapshots: list[Path]) -> None:
        same_run = self._snapshots[:1] == snapshots[:1]
        self._following = self._following or not same_run
        self._maps = {path: made for path, made in self._maps.items() if path.exists()}
        self.worker.cancel()
        self.mapper.show(None)
        self._snapshots = snapshots
        self.epochs.setVisible(bool(snapshots))
        self.map.set_stale(not same_run)
        if not snapshots:
            self.placeholder.say("A run's latents appear here, epoch by epoch.")
            self.epoch_shown.emit(None)
            return
        if not same_run:
            self.placeholder.say("Placing the run's latents…")
        maps, seed, dataset = dict(self._maps), self.seed.value(), self.session.dataset

        def keep(made: tuple[Path, Map]) -> None:
            fresh = made[0] not in self._maps
            self._maps[made[0]] = made[1]
            if self._following and (fresh or made[0] == snapshots[-1]):
                with QSignalBlocker(self.slider):
                    self.slider.setValue(snapshots.index(made[0]))
            self._show_epoch()

        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(snapshots) - 1)
        self.worker.submit(lambda: epoch_maps(snapshots, seed, dataset, maps), keep)

    def _why_unfinished(self) -> str:
        if self._snapshots:
            is_finished = self._snapshots[self.slider.value()] in self._maps
        else:
            is_finished = self.mapper.finished is not None
        return "" if is_finished and self.map.points else "The map is not finished yet."

    def _describe(self) -> str:
        if self._snapshots:
            path = self._snapshots[self.slider.value()]
            return f"t-SNE of {describe_epochs(Run(path.parent.parent))}, at epoch {int(path.stem)}"
        subject, encoder = self.mapper.finished, self.session.encoder
        if not (subject and encoder and self.map.points):
            return self.map.name
        parts = [encoder_title(encoder.name, encoder.card.title)]
        if subject.scene and subject.scene.method.mask:
            parts.append(f"mask {subject.scene.method.mask}")
        data = subject.about or self.session.project.folder.name
        images = sum(map(bool, self.map.points.refs))
        return f"t-SNE of {data}, {images:,} images. {', '.join(parts)}"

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
                self._draw(*self._maps[path])

    def _draw(self, points: Points, plane: np.ndarray) -> None:
        self.placeholder.say("" if points.refs else "There are no readable images to map.")
        self.map.set_stale(False)
        self.map.show_map(points, plane)

    def _fade(self) -> None:
        if not self._snapshots:
            self.map.set_stale(True)
            self.map.show_all()

    def _set_filling(self, is_filling: bool) -> None:
        self.pictures.setChecked(is_filling)
        self._keys.setVisible(is_filling)
        self.map.show_all()

    def _draw_afresh(self) -> None:
        self.map.show_map(None)
        self.mapper.draw_afresh(self.seed.value())
        self._forget_epochs()

    def _forget_epochs(self) -> None:
        self._maps.clear()
        if self._snapshots:
            self.show_epochs(self._snapshots)
