"""The selection: several images to look over, or one with its scores, heat map and neighbours."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from helagui.core.classify.predictions import Predictions
from helagui.core.images.loading import describe_place, display_name
from helagui.gui.state import computing
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, breakable, label, plain_tooltip
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.pictures import Picture, ProbabilityBars, heat_overlay, unlikeness
from helagui.gui.widgets.tiles import Mark

if TYPE_CHECKING:
    from helagui.core.classify.explanation import Explanation
    from helagui.core.classify.scene import Scene

MOST_SHOWN = 5000


class Inspector(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._scene: Scene | None = None
        self._classes: dict[str, str] = {}
        self.name = label(role="heading", wrap=True)
        self.picture = Picture(session.thumbnails, "Selected image", detail=600)
        self.heat = Picture(session.thumbnails, "Heat map")
        self.bars = ProbabilityBars(3)
        self.verdict = label(wrap=True)
        """In place of the bars, with one class."""
        self.nearest = Grid(
            session.selection,
            session.thumbnails,
            "Nearest support images",
            58,
            self._mark,
            captions=True,
            most_rows=1,
        )
        self.why = boxed(column(self.bars, self.verdict, "Nearest support images", self.nearest))
        pictures = row(self.picture, self.heat)
        self.count = label(role="muted", wrap=True)
        self.selected = Grid(session.selection, session.thumbnails, "Selected images", 62)
        self.pages = QStackedWidget()
        wanted, hint = session.selection.similar_wanted, "Find similar queries (F3)"
        self.similar = Button("Similar", wanted.emit, "image-search-outline", hint=hint)
        heading = row(self.name, self.similar, grow=self.name)
        self.pages.addWidget(boxed(column(heading, pictures, self.why, grow=pictures)))
        self.pages.addWidget(boxed(column(self.count, self.selected, grow=self.selected)))
        self.placeholder = Placeholder(self.pages, "cursor-default-click-outline")
        self.setLayout(column(self.placeholder))
        self._scorer, self.worker = Worker(self), Worker(self)
        self._said: Predictions | None = None
        # A heat map takes the whole network, which can wait for the predictions and the next key.
        self.pause = QTimer(self, singleShot=True, interval=150)
        self.pause.timeout.connect(self._explain)
        session.selection.changed.connect(self.refresh)
        self.refresh()

    def show_scene(self, scene: "Scene | None") -> None:
        before, self._scene = self._scene, scene
        is_same = (
            before
            and scene
            and before.classifier.scorer is scene.classifier.scorer
            and before.classifier.keep == scene.classifier.keep
        )
        if scene is not before and not (is_same and self.why.isVisible()):
            self.refresh()

    def refresh(self, origin: object = None) -> None:
        selection, scene = self.session.selection.refs, self._scene
        self.count.setText(
            f"{len(selection):,} selected. Ctrl+click leaves one out. Type a class's name, or drag."
        )
        if origin in (self.nearest, self.selected):
            return
        self._scorer.cancel()
        self.worker.cancel()
        self.pause.stop()
        several = 1 < len(selection) <= MOST_SHOWN
        self.pages.setCurrentIndex(several)
        self.selected.show_images(selection if several else [])
        if several:
            self.placeholder.say()
            return
        if len(selection) != 1:
            many = f"{len(selection):,} images are selected. Drag them to a class."
            self.placeholder.say(
                many if selection else "Select an image to see its scores, and why."
            )
            return
        (ref,) = selection
        is_scored = scene is not None and ref in scene.queries and bool(scene.features.hash_of(ref))
        self.placeholder.say()
        self.name.setText(breakable(display_name(ref)[-40:]))
        self.name.setToolTip(plain_tooltip(describe_place(ref)))
        if ref != self.picture.ref:
            self.bars.clear()
            self.verdict.clear()
        self.picture.show_image(ref)
        self.heat.show_image("")
        self.nearest.show_images([])
        self.why.setVisible(is_scored)
        self.heat.setVisible(is_scored)
        if scene is None or not is_scored:
            return
        is_one_class = len(scene.classifier.classes) == 1
        self.bars.setVisible(not is_one_class)
        self.verdict.setVisible(is_one_class)
        self._scorer.submit(lambda: scene.predict([ref]), self._show_scores)

    def _explain(self) -> None:
        scene, said = self._scene, self._said
        if scene and said:
            image = (scene.classifier, said.files[0], said.labels[0])
            self.worker.submit(lambda: computing.explain_image(*image), self._show_why)

    def _show_scores(self, said: Predictions) -> None:
        if not (said.files and self._scene):
            return
        self._said = said
        self.pause.start()
        if len(said.classes) == 1:
            assert said.novelty is not None
            score = unlikeness(said.novelty[0])
            self.verdict.setText(f"{said.verdicts[0].capitalize()}: unlikeness {score}")
            self._explain_heat("", "What is unlike: yellow patches are past the threshold")
            return
        self.bars.show_shares(dict(zip(said.classes, said.probabilities[0].tolist(), strict=True)))
        if not said.known[0]:
            self.name.setText(f"{self.name.text()}: unlike every class")
        if self._scene.classifier.encoder.family.heat_is_attention:
            self._explain_heat("Attention", "The network's spatial attention")
        else:
            self._explain_heat("Evidence", f"Each patch's evidence for {said.labels[0]}")

    def _explain_heat(self, caption: str, about: str) -> None:
        self.heat.caption = caption
        self.heat.setToolTip(plain_tooltip(about))

    def _show_why(self, why: "Explanation") -> None:
        self._classes = why.nearest
        self.nearest.show_images(list(why.nearest))
        self.heat.setVisible(why.heat is not None)
        if why.heat is not None:
            self.heat.show_image(self.picture.ref, heat_overlay(why.heat, stretch=False))

    def _mark(self, ref: str) -> Mark:
        return Mark(self._classes[ref], self._classes[ref])
