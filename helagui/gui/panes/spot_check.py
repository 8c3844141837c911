"""How good is it? The user labels random queries without seeing the predictions."""

import random

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from helagui.core.evaluation.intervals import wilson
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.sorting import Sorting
from helagui.gui.widgets.basics import Button, label
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.pictures import Picture

HANDFUL = 20


class SpotCheck(QWidget):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        self.asking = ""
        self.buttons: dict[str, Button] = {}
        self.figure = label(role="figure")
        self.note = label(role="muted", wrap=True)
        self.picture = Picture(self.session, "Which class is this?", sharp=True)
        self._choices = QGridLayout()
        scroll = QScrollArea(widgetResizable=True)
        scroll.setMaximumHeight(140)
        scroll.setWidget(boxed(column(self._choices, None)))
        forget = Button(
            "Start again", lambda: self.session.edit(lambda p: p.forget_answers()), "restart"
        )
        content = column(
            row(self.figure, None, forget), self.note, self.picture, scroll, grow=self.picture
        )
        self.placeholder = Placeholder(boxed(content), "check-decagram-outline")
        self.setLayout(column(self.placeholder))
        sorting.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.select([])  # The inspector must not give the answer away.
        self.refresh()

    def answer(self, name: str) -> None:
        if self.asking:
            self.session.edit(lambda project: project.answer(self.asking, name))

    def refresh(self) -> None:
        if not self.isVisible():
            return
        project, scene = self.session.project, self.sorting.scene
        answers, unreadable = project.answers, scene.predictions.skipped if scene else {}
        left = [ref for ref in self.sorting.queries if ref not in answers and ref not in unreadable]
        waiting = (
            "" if left or answers else "Add some queries, then label a random handful of them here."
        )
        self.placeholder.say(waiting or self.sorting.waiting_for)
        if self.asking not in left:
            self.asking = random.choice(left) if left else ""
        self.picture.show_image(self.asking)
        self._offer([*project.labels.classes, NONE_OF_THESE])
        note = "They are drawn at random, and stay out of the support set."
        # A running score would give away the prediction for each image just answered.
        if len(answers) < HANDFUL and left:
            self.figure.setText(f"Which class is this?  {len(answers) + 1} of {HANDFUL}")
            self.note.setText(f"Label {HANDFUL} queries without seeing their predictions. {note}")
        elif scene and scene.complete:
            right, count = scene.predictions.agreement(answers)
            low, high = wilson(right, max(count, 1))
            self.figure.setText(f"{right / max(count, 1):.0%} right ({low:.0f}–{high:.0f}%)")
            more = " Label more to narrow it." if left else ""
            self.note.setText(
                f"{right} of the {count} that you labelled, with a 95% interval.{more} {note}"
            )
        else:
            self.figure.setText("Classifying…")

    def _offer(self, names: list[str]) -> None:
        if names != list(self.buttons):
            for button in self.buttons.values():
                button.hide()
                button.deleteLater()
            self.buttons = {}
            for place, name in enumerate(names):
                key = f"{place + 1}  " if place < 9 else ""
                text = f"{key}{name[:18]}" if name else "0  None of these"
                self.buttons[name] = Button(text, lambda name=name: self.answer(name), hint=name)  # type: ignore[misc]
                self._choices.addWidget(self.buttons[name], *divmod(place, 3))
        for button in self.buttons.values():
            button.allow("" if self.asking else "Every query has been labelled.")
