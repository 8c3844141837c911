"""One result up close: its confusion matrix, and its worst episodes."""

import numpy as np
from PySide6.QtWidgets import QTabWidget

from helagui.core.evaluation.results import Result
from helagui.core.export.sheets import Cell, Sheet
from helagui.gui.panes.common.episode_view import EpisodeView
from helagui.gui.state.episodes import rows_of
from helagui.gui.state.session import Session
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.confusion import ConfusionMatrix
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import split
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.tables import SheetView
from helagui.gui.widgets.tiles import Mark

WORST = 30


class ResultDetails(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.result: Result | None = None
        self._worst = np.empty(0, int)
        self.matrix = ConfusionMatrix(self.select_cell)
        self.images = Grid(
            session.selection, session.thumbnails, "The cell's images", 56, self._mark
        )
        self.episodes = SheetView("Worst episodes", self._show_episode)
        self.view = EpisodeView(session.selection, session.thumbnails)
        self._boxes = [
            Placeholder(self.images, "image-outline"),
            Placeholder(self.view, "image-outline"),
        ]
        self.addTab(split("confusion", {self.matrix: 660, self._boxes[0]: 230}), "Confusion")
        self.addTab(split("worst", {self.episodes: 170, self._boxes[1]: 720}), "Worst episodes")
        self.worker = Worker(self, torch=False)

    def show_result(self, result: Result | None) -> None:
        self.result = None
        self.worker.cancel()
        self.setEnabled(result is not None)
        self.matrix.show_counts([], np.zeros((0, 0), int))
        self.episodes.show_sheet(Sheet([], []))
        for box in self._boxes:
            box.say("Select one result.")
        if result:
            self.worker.submit(lambda: (result, result.confusion_counts()), self._draw)

    def select_cell(self, true: int, guess: int) -> None:
        if self.result and (dataset := self.session.checked_dataset) and self._has_images():
            _, truths, guesses = self.result.confusion()
            positions = np.unique(
                self.result.episodes.queries[(truths == true) & (guesses == guess)]
            )
            refs = [dataset.items[position].ref for position in positions]
            self._boxes[0].say()
            self.images.show_images(refs)
            self.session.selection.select(refs)

    def _has_images(self) -> bool:
        dataset = self.session.checked_dataset
        return bool(
            dataset and self.result and dataset.fingerprint == self.result.summary.fingerprint
        )

    def _draw(self, loaded: tuple[Result, tuple[list[str], np.ndarray]]) -> None:
        self.result, (names, counts) = loaded
        self.matrix.show_counts(names, counts)
        scores = self.result.scores
        self._worst = np.argsort(scores, kind="stable")[:WORST]
        rows: list[list[Cell]] = [[int(n) + 1, float(scores[n])] for n in self._worst]
        self.episodes.show_sheet(Sheet(["episode", "accuracy"], rows))
        for box in self._boxes:
            box.say(
                "Click a cell to see its images."
                if self._has_images()
                else f"Open {self.result.summary.dataset} to see the images."
            )
        self.episodes.choose(0)

    def _show_episode(self) -> None:
        chosen, dataset = self.episodes.chosen(), self.session.checked_dataset
        if chosen and self.result and dataset and self._has_images():
            index = self._worst[chosen[0]]
            rows = rows_of(dataset, self.result.episodes, index)
            names, queries = list(rows), [ref for _, refs in rows.values() for ref in refs]
            guesses = [names[way] for way in self.result.predicted[index].ravel()]
            self._boxes[1].say()
            self.view.show_episode(rows, dict(zip(queries, guesses, strict=True)))

    def _mark(self, ref: str) -> Mark:
        dataset = self.session.checked_dataset
        return Mark(dataset.labels.get(ref, "") if dataset else "")
