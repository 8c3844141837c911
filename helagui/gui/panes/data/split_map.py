"""A t-SNE map of every image in a split."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from helagui.core.evaluation.leakage import seen_classes
from helagui.core.evaluation.maps import Map, describe_split, split_map
from helagui.core.runs.titles import encoder_title
from helagui.gui.panes.common.protocol_controls import SPLIT_TITLES
from helagui.gui.state.episodes import EpisodeState
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, ChoiceBox, NumberBox
from helagui.gui.widgets.figures import Captioned, MapFigure
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Placeholder


class SplitMap(QWidget):
    """It waits to be asked, as it encodes every image."""

    def __init__(self, episodes: EpisodeState) -> None:
        super().__init__()
        self.episodes = episodes
        self._drawn_for: object = None
        self.split = ChoiceBox("Classes to map", SPLIT_TITLES, lambda _: self._follow())
        self.split.show_key("val")
        self.seed = NumberBox("t-SNE seed", 0, 999, lambda _: self._follow())
        self.seed.setPrefix("Seed ")
        self.figure = MapFigure("t-SNE of a split")
        self.view = Captioned(self.figure)
        self.save = Button("Save…", self.figure.save_as, "content-save-outline")
        self.placeholder = Placeholder(self.view, "chart-bubble")
        tools = row(self.split, self.seed, None, self.save)
        self.setLayout(column(tools, self.placeholder, grow=self.placeholder))
        self.worker = Worker(self, "Mapping the split")
        self.worker.failed.connect(lambda message, _: self._invite(message))
        self.worker.stopped.connect(lambda: self._invite("The map was cancelled."))
        episodes.session.readiness_changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def draw(self) -> None:
        pipeline, split, seed = self.episodes.pipeline, self.split.key, self.seed.value()
        if not (pipeline and (table := pipeline.table)):
            return
        encoder = pipeline.encoder

        def work() -> tuple[Map, str]:
            points, plane = split_map(table, split, seed)
            images = describe_split(table.dataset, split, len(plane))
            title = f"t-SNE of {images}. {encoder_title(encoder.name, encoder.card.title)}"
            if seen := seen_classes(encoder.card.training, table.dataset, split):
                title += f", which was trained on {len(seen)} of these classes"
            return (points, plane), title

        self.placeholder.say("Encoding the images, and placing them…")
        self.worker.submit(work, self._show)

    def _show(self, made: tuple[Map, str]) -> None:
        self.figure.describe = lambda: made[1]
        self.figure.show_maps({"": made[0]})
        self.view.refresh()
        self.placeholder.say()
        self.save.disable_because("")

    def _follow(self) -> None:
        session = self.episodes.session
        wanted = (session.checked_dataset, session.encoder, self.split.key, self.seed.value())
        if wanted != self._drawn_for or self.episodes.waiting_for:
            self._drawn_for = wanted
            self.worker.cancel()
            self._invite("Map every image of these classes, as the encoder sees them.")

    def _invite(self, words: str) -> None:
        self.figure.show_maps({})
        self.save.disable_because("Draw the map first.")
        if waiting := self.episodes.waiting_for:
            self.placeholder.say(waiting)
        else:
            self.placeholder.say(words, {"Draw the map": self.draw})
