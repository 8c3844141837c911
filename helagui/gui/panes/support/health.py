"""Support health: how the support set does on itself, and which of its images need a look."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from helagui.core.classify.flags import Kind
from helagui.core.evaluation.intervals import wilson
from helagui.gui.state.examining import Examining
from helagui.gui.widgets.basics import Button, label, on_key
from helagui.gui.widgets.confusion import ConfusionMatrix
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.pictures import unlikeness
from helagui.gui.widgets.tiles import Mark

if TYPE_CHECKING:
    from helagui.core.classify.health import Health

CAPTIONS = {Kind.STRAY: "Stray", Kind.COPY: "Copy", Kind.NEAR_COPY: "Near copy"}
FEW = 10


class HealthView(QWidget):
    def __init__(self, examining: Examining) -> None:
        super().__init__()
        self.examining, self.session = examining, examining.session
        self._flags = examining.flags
        self.figure = label(role="figure")
        self.note = label(role="muted", wrap=True)
        self.matrix = ConfusionMatrix(self.select_cell)
        self.flagged = Grid(
            self.session.selection,
            self.session.thumbnails,
            "Images that need a look",
            104,
            self._mark,
            captions=True,
            most_rows=1,
        )
        self.verdict = label(role="heading")
        self.dismiss = Button(
            "Dismiss", self.dismiss_selected, "check", hint="These are as they should be (Enter)"
        )
        for key in ("Return", "Enter"):
            on_key(self.flagged, key, self.dismiss_selected)
        self._space = QWidget()
        """In place of the matrix, which one class has no use for."""
        content = column(
            self.figure,
            self.note,
            self.matrix,
            row(self.verdict, None, self.dismiss),
            self.flagged,
            self._space,
            grow=self.matrix,
        )
        content.setStretchFactor(self._space, 1)
        self.placeholder = Placeholder(boxed(content), "heart-pulse")
        self.setLayout(column(self.placeholder))
        examining.changed.connect(self.refresh)
        self.session.selection.changed.connect(self._update_button)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        health, sorting = self.examining.health, self.examining.sorting
        self._flags = self.examining.flags
        self.flagged.show_images(list(self._flags))
        if health is None:
            problem = sorting.problem or self.examining.problem
            self.placeholder.say(problem or sorting.waiting_for or "Testing the support set…")
            return
        self.placeholder.say()
        if sorting.is_one_class:
            self._describe_one_class(health)
        else:
            self._describe(health)
        self.matrix.setVisible(not sorting.is_one_class)
        self._space.setVisible(sorting.is_one_class)
        counts = np.zeros((len(health.classes),) * 2, int)
        for cell, refs in health.cells.items():
            counts[cell] = len(refs)
        self.matrix.show_counts(health.classes, counts)
        self.verdict.setText(
            f"Worth a look: {len(self._flags)}"
            if self._flags
            else "No image stands out as copied or mislabelled"
        )
        for part in (self.flagged, self.dismiss):
            part.setVisible(bool(self._flags))
        self._update_button()

    def select_cell(self, true: int, guess: int) -> None:
        if health := self.examining.health:
            self.session.selection.select(health.cells.get((true, guess), []), self.matrix)

    def dismiss_selected(self) -> None:
        refs, place = list(self.flagged.selected()), self.flagged.current_row
        if place is not None and self.session.edit(lambda project: project.dismiss_flags(refs)):
            self.session.selection.clear()
            if self.flagged.refs:
                self.flagged.select_row(min(place, len(self.flagged.refs) - 1))

    def _describe(self, health: "Health") -> None:
        picked = len(self.session.project.picked)
        notes = []
        if picked and health.independent < FEW:
            self.figure.setText("Too few examples to tell")
        elif not health.tested:
            self.figure.setText("Nothing to hold out")
            notes.append("A class needs two images that are not of one scene or group.")
        else:
            share = health.right / health.tested
            low, high = wilson(share * health.independent, health.independent)
            self.figure.setText(f"{health.right} of {health.tested} right ({low:.0f}–{high:.0f}%)")
            how = "in turn (leave-one-out)" if health.one_at_a_time else "in one of several folds"
            if health.independent < health.tested:
                how += ", with its near-duplicates and its group"
            notes.append(f"Each example was held out {how}; the range is a 95% interval.")
            if self.examining.is_of_frozen_encoders:
                notes.append("After Improve this tests the frozen encoders alone, so it errs low.")
        if picked:
            notes.append(
                f"The {picked:,} that you labelled among the queries are not counted, as they are "
                "mostly the hardest."
            )
        notes.append(
            "“How good is it?” measures the queries themselves. Rows are true classes; click a "
            "cell to select its images."
        )
        self.note.setText(" ".join(notes))

    def _describe_one_class(self, health: "Health") -> None:
        scores = [verdict.novelty for verdict in health.verdicts.values()]
        if scores:
            self.figure.setText(f"Held out: {unlikeness(min(scores))} to {unlikeness(max(scores))}")
            note = (
                "That is how unlike the other examples each one is, without its near-duplicates "
                "and its group. The threshold comes from these scores."
            )
        else:
            self.figure.setText("Nothing to hold out")
            note = "The threshold is a guess until there are two examples of different scenes."
        self.note.setText(f"{note} “How good is it?” measures the queries themselves.")

    def _update_button(self) -> None:
        self.dismiss.disable_because("" if self.flagged.selected() else "Select some flags first.")

    def _mark(self, ref: str) -> Mark:
        flag = self._flags[ref]
        return Mark(caption=CAPTIONS.get(flag.kind, f"{flag.label}?"), badge="!", note=str(flag))
