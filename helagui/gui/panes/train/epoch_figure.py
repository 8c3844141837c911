"""One validation episode at several epochs, side by side, as in the paper's figure 3."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from helagui.core.evaluation.maps import Map, epoch_maps, evenly
from helagui.core.runs.folder import Run
from helagui.core.runs.titles import describe_epochs
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, NumberBox
from helagui.gui.widgets.figures import Captioned, MapFigure
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Placeholder


class EpochFigure(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._snapshots: list[Path] = []
        self._maps: dict[Path, Map] = {}
        self.count = NumberBox("How many epochs to show", 2, 9, lambda _: self._draw())
        self.count.setSuffix(" epochs")
        self.count.show_value(6)
        self.seed = NumberBox("t-SNE seed", 0, 999, self._reseed)
        self.seed.setPrefix("Seed ")
        self.figure = MapFigure("t-SNE across epochs")
        self.figure.describe = self._describe
        self.view = Captioned(self.figure)
        self.save = Button("Save…", self.figure.save_as, "content-save-outline")
        self.placeholder = Placeholder(self.view, "chart-bubble")
        tools = row(self.count, self.seed, None, self.save)
        self.setLayout(column(tools, self.placeholder, grow=self.placeholder))
        self.worker = Worker(self, "Placing points")
        self.worker.failed.connect(lambda message, _: self._give_up(message))
        self.worker.stopped.connect(lambda: self._give_up("The maps were cancelled."))

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def show_epochs(self, snapshots: list[Path]) -> None:
        if snapshots[:1] != self._snapshots[:1]:
            self._clear()
        self._snapshots = snapshots
        self._draw()

    def _reseed(self, _seed: int) -> None:
        self._clear()
        self._draw()

    def _clear(self) -> None:
        self.worker.cancel()
        self._maps = {}
        self.figure.show_maps({})

    def _draw(self) -> None:
        if not self.isVisible():
            return
        snapshots, known = self._snapshots, self._maps
        seed, dataset = self.seed.value(), self.session.dataset
        if not self.figure.maps:
            self.save.disable_because("There are no maps yet.")
            self.placeholder.say("Placing the latents…" if snapshots else "Select a run.")
        if snapshots:
            self.worker.submit(
                lambda: dict(epoch_maps(snapshots, seed, dataset, known)), self._show
            )

    def _show(self, maps: dict[Path, Map]) -> None:
        self._maps = maps
        shown = evenly(list(maps), self.count.value())
        self.figure.show_maps({f"Epoch {int(path.stem)}": maps[path] for path in shown})
        self.view.refresh()
        self.placeholder.say()
        self.save.disable_because("")

    def _give_up(self, message: str) -> None:
        self._clear()
        self.save.disable_because(message)
        self.placeholder.say(message, {"Try again": self._draw})

    def _describe(self) -> str:
        return f"t-SNE of {describe_epochs(Run(self._snapshots[0].parent.parent))}"
