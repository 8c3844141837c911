"""The Counts tab: how many queries there are of each class, and what those figures rest on."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from helagui.core.base.errors import listing
from helagui.core.export.count_table import basis
from helagui.gui.state.counting import Counting
from helagui.gui.widgets.basics import Button, filler, label
from helagui.gui.widgets.counts import CountsView, errors_in_words
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder

if TYPE_CHECKING:
    from helagui.core.counting import CountedPile


class CountsPage(QWidget):
    def __init__(self, correct: Button) -> None:
        """`correct` leads to the random sample that corrects the counts."""
        super().__init__()
        self.correct = correct
        self.basis = label(role="advice", wrap=True)
        self.view = CountsView()
        self.left_out, self.errors_left = filler(), label()
        content = column(
            row(self.basis, correct, grow=self.basis),
            self.view,
            row(self.left_out, self.errors_left, grow=self.left_out),
            grow=self.view,
        )
        self.placeholder = Placeholder(boxed(content), "chart-bar")
        self.setLayout(column(self.placeholder))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.pile: CountedPile | None = None

    def focusInEvent(self, event: QFocusEvent) -> None:
        """It holds the keys only until there is a table to give them to."""
        if self.pile:
            self.view.setFocus()

    def show_pile(self, pile: "CountedPile | None", why_none: str) -> None:
        self.placeholder.say("" if pile else why_none)
        is_new, self.pile = pile is not self.pile, pile
        if pile is None:
            return
        if is_new:
            self.view.show_counts(pile.total, pile.folders)
        self.basis.setText(basis(pile.total))
        self.correct.setHidden(pile.total.labelled == pile.total.images)
        self.errors_left.setText(errors_in_words(pile.errors_left, pile.total))
        unread = len(pile.skipped)
        self.left_out.setText(f"{unread:,} unreadable, and not counted" if unread else "")
        if self.hasFocus():
            self.view.setFocus()


class ProjectCounts(CountsPage):
    def __init__(self, counting: Counting, check_blind: Callable[[], object]) -> None:
        hint = f"{counting.least_answers} answers give intervals, and more narrow them"
        super().__init__(Button("Blind check", check_blind, "check-decagram-outline", hint=hint))
        self.counting, self.sorting = counting, counting.sorting
        counting.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        counting, sorting = self.counting, self.sorting
        counting.hurry()
        reason = sorting.problem or sorting.waiting_for or counting.problem or "Counting…"
        self.show_pile(counting.pile, reason if sorting.queries else "Add some queries to count.")
        classes = sorting.session.project.labels.classes
        if counting.pile and (empty := [name for name, own in classes.items() if not own]):
            words = f"Not counted, having no examples: {listing(empty, 3)}."
            self.basis.setText(f"{self.basis.text()} {words}")
