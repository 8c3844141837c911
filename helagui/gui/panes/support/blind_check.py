"""How good is it? The user labels random queries without seeing the predictions."""

import random

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QScrollArea, QTabBar, QWidget

from helagui.core.evaluation.intervals import wilson
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.basics import Button, label, on_key
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.pictures import Picture
from helagui.gui.widgets.tiles import Mark

HANDFUL = 20


class BlindCheck(QWidget):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        self.asking = ""
        self._answered: set[str] = set()
        self._wrong: dict[str, tuple[str, str]] = {}
        self.buttons: dict[str, Button] = {}
        self.figure = label(role="figure")
        self.note = label(role="muted", wrap=True)
        self.picture = Picture(self.session.thumbnails, "Which class is this?", detail=600)
        self._choices = QGridLayout()
        self.mistakes = Grid(
            self.session.selection,
            self.session.thumbnails,
            "Mistakes",
            72,
            self._mark,
            captions=True,
            most_rows=1,
        )
        self._scroll = scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(boxed(column(self._choices, None)))
        forget = Button("Start again", self._forget, "restart", hint="Forget your answers")
        content = column(
            row(self.figure, None, forget),
            self.note,
            self.mistakes,
            self.picture,
            scroll,
            grow=self.picture,
        )
        self.placeholder = Placeholder(boxed(content), "check-decagram-outline")
        self.setLayout(column(self.placeholder))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        on_key(self, "Space", self._enlarge, Qt.ShortcutContext.WidgetShortcut)
        on_key(scroll, "Space", self._enlarge)  # Or it would give the last answer again.
        sorting.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.selection.clear()  # The inspector must not give the answer away.
        self.refresh()
        if not isinstance(QApplication.focusWidget(), QTabBar):
            self.setFocus()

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
        if len(undone := self._answered - answers.keys()) == 1:
            (self.asking,) = undone
        self._answered = set(answers)
        self.mistakes.hide()
        if self.asking not in left:
            self.asking = random.choice(left) if left else ""
        self.picture.show_image(self.asking)
        self._offer([NONE_OF_THESE, *project.labels.classes])
        # A running score would give away the prediction for each image just answered.
        if len(answers) < HANDFUL and left:
            self.figure.setText(f"Which class is this?  {len(answers) + 1} of {HANDFUL}")
            self.note.setText(
                f"Label {HANDFUL} queries without seeing their predictions. They are drawn at "
                "random, and stay out of the support set."
            )
        elif scene and scene.complete:
            self._score(
                scene.predictions.against(answers), " Label more to narrow it." * bool(left)
            )
        else:
            self.figure.setText("Classifying…")

    def _forget(self) -> None:
        if self.session.edit(lambda project: project.forget_answers()):
            self.session.announced.emit("Your answers are forgotten. Ctrl+Z brings them back.")

    def _enlarge(self) -> None:
        if self.asking:
            self.session.selection.enlarge(self.asking)

    def _score(self, pairs: dict[str, tuple[str, str]], more: str) -> None:
        """Where most images are in no class, the overall figure says little of the classes."""
        self._wrong = {ref: pair for ref, pair in pairs.items() if pair[0] != pair[1]}
        count, right = len(pairs), len(pairs) - len(self._wrong)
        if not count:
            self.figure.setText("No score")
            self.note.setText("The images that you labelled cannot be read now.")
            return
        low, high = wilson(right, count)
        self.figure.setText(f"{right / count:.0%} right ({low:.0f}–{high:.0f}%)")
        given, real = (sum(map(bool, side)) for side in zip(*pairs.values(), strict=True))
        hits = sum(bool(said) and said == answer for said, answer in pairs.values())
        self.note.setText(
            f"{right} of the {count} that you labelled, with a 95% interval.{more} It put {given} "
            f"in a class, {hits} of them rightly, and so found {hits} of the {real} that have one."
        )
        self.mistakes.show_images(list(self._wrong))
        self.mistakes.setVisible(bool(self._wrong))

    def _mark(self, ref: str) -> Mark:
        said, answer = self._wrong.get(ref, ("", ""))
        note = f"You said {answer or 'none of these'}"
        return Mark(said, said or "Unknown", badge="✕", note=note)

    def _offer(self, names: list[str]) -> None:
        if names != list(self.buttons):
            for button in self.buttons.values():
                button.hide()
                button.deleteLater()
            self.buttons = {}
            for place, name in enumerate(names):
                title = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 135)
                text = f"{place}  " * (place < 10) + (title or "None of these")
                self.buttons[name] = Button(text, lambda name=name: self.answer(name), hint=name)  # type: ignore[misc]
                self._choices.addWidget(self.buttons[name], *divmod(place, 3))
            self._scroll.setFixedHeight(34 * min(6, -(-len(names) // 3)))
        for button in self.buttons.values():
            button.disable_because("" if self.asking else "Every query has been labelled.")
