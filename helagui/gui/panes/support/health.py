"""Support health: how the support set does on itself, and which of its images need a look."""

import numpy as np
from PySide6.QtWidgets import QWidget

from helagui.core.evaluation.intervals import wilson
from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.basics import label
from helagui.gui.widgets.confusion import ConfusionMatrix
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.tiles import Mark


class HealthView(QWidget):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting = sorting
        self.figure = label(role="figure")
        self.note = label(role="muted", wrap=True)
        self.matrix = ConfusionMatrix(self.select_cell)
        self.flagged = Grid(
            sorting.session.selection,
            sorting.session.thumbnails,
            "Images that need a look",
            104,
            self._mark,
            True,
            most_rows=1,
        )
        self.verdict = label(role="heading")
        content = column(
            self.figure, self.note, self.matrix, self.verdict, self.flagged, grow=self.matrix
        )
        self.placeholder = Placeholder(boxed(content), "heart-pulse")
        self.setLayout(column(self.placeholder))
        sorting.examined.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        health = self.sorting.health
        self.flagged.show_images(list(health.flags) if health else [])
        if not health or not health.tested:
            waiting = self.sorting.problem or self.sorting.waiting_for or "Testing the support set…"
            self.placeholder.say(
                "A class needs two images before one can be held out." if health else waiting
            )
            return
        self.placeholder.say()
        low, high = wilson(health.right, health.tested)
        how = "in turn (leave-one-out)" if health.one_at_a_time else "in one of ten folds"
        self.figure.setText(f"{health.right} of {health.tested} right ({low:.0f}–{high:.0f}%)")
        self.note.setText(
            f"Each support image was held out {how}; the range is a 95% interval. It says nothing "
            "of queries that are in none of your classes: “How good is it?” does. Rows are true "
            "classes. Click a cell to select its images."
        )
        counts = np.zeros((len(health.classes),) * 2, int)
        for cell, refs in health.cells.items():
            counts[cell] = len(refs)
        self.matrix.show_counts(health.classes, counts)
        self.verdict.setText(
            f"Worth a look: {len(health.flags)}"
            if health.flags
            else "No image stands out as copied or mislabelled"
        )
        self.flagged.setVisible(bool(health.flags))

    def select_cell(self, true: int, guess: int) -> None:
        if health := self.sorting.health:
            self.sorting.session.selection.select(health.cells.get((true, guess), []))

    def _mark(self, ref: str) -> Mark:
        flag = self.sorting.health.flags[ref] if self.sorting.health else ""
        return Mark(
            caption=flag.replace("Looks more like ", "") + "?" * flag.startswith("Looks"),
            badge="!",
            note=flag,
        )
