"""How good is it? The user labels random queries without seeing the predictions."""

from collections import Counter
from collections.abc import Collection
from math import ceil

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QScrollArea, QTabBar, QWidget

from helagui.core.projects.blind_sample import Sample, Tally, blind_sample
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.support.scoreboard import Scoreboard
from helagui.gui.state.examining import Examining
from helagui.gui.widgets.basics import Button, label, on_key
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.tiles import Mark
from helagui.gui.widgets.zooming import ZoomingPicture

HANDFUL = 20


class BlindCheck(QWidget):
    def __init__(self, examining: Examining) -> None:
        super().__init__()
        self.examining, self.sorting, self.session = examining, examining.sorting, examining.session
        self.asking = ""
        self._pairs: dict[str, tuple[str, str]] = {}
        self.buttons: dict[str, Button] = {}
        self.figure = label(role="heading")
        self.board = Scoreboard()
        self.note = label(role="muted", wrap=True)
        self.picture = ZoomingPicture(self.session.thumbnails, "Which class is this?")
        self.picture.listen_to(self)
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
            self.board,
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
        examining.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.selection.clear()  # The inspector must not give the answer away.
        self.refresh()
        if not isinstance(QApplication.focusWidget(), QTabBar):
            self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().isalpha():
            self.session.selection.typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    def answer(self, name: str, ref: str | None = None) -> None:
        """A class with no examples counts as none, and is asked about again once it has some."""
        if not self.session.project.labels.classes.get(name):
            name = NONE_OF_THESE
        if ref := ref or self.asking:
            self.session.edit(lambda project: project.answer(ref, name, drawn=True))

    def refresh(self) -> None:
        if not self.isVisible():
            return
        project, sorting = self.session.project, self.sorting
        sample = blind_sample(project, sorting.given, sorting.unreadable)
        self.asking = sample.question
        is_empty = not (sample.question or sample.answers or sample.earlier or project.labels.tests)
        advice = "Add some queries, then label a random handful of them here."
        self.placeholder.say(advice if is_empty else sorting.waiting_for)
        self.picture.show_image(self.asking)
        self._offer([NONE_OF_THESE, *project.labels.classes])
        self.mistakes.hide()
        tallies = self._other_tallies(sample)
        # A running score would give away the prediction for each image just answered.
        readable = len(sample.answers.keys() - sorting.unreadable)
        if readable < HANDFUL and sample.question:
            self.figure.setText(f"Which class is this?  {readable + 1} of {HANDFUL}")
            self.note.setText(
                f"The queries or classes have changed. After a few more answers, your other "
                f"{sample.waiting} count again."
                if sample.waiting
                else f"Label {HANDFUL} queries without seeing their predictions. They are drawn at "
                "random, and stay out of the support set. Type a number, or part of a name."
            )
        elif readable < min(HANDFUL, len(sample.answers)):
            self.figure.setText("No score")
            self.note.setText("Too many of the images that you answered cannot be read now.")
        elif not self._is_ready:
            self.figure.setText(sorting.problem or self.examining.problem or "Classifying…")
        else:
            tallies = self._score(sample) | tallies
        self.board.show_tallies(tallies)

    @property
    def _is_ready(self) -> bool:
        is_examined = self.examining.health is not None and self.examining.others is not None
        return self.sorting.is_complete and is_examined

    def _other_tallies(self, sample: Sample) -> dict[str, Tally]:
        tallies = {
            "The test images that came with the examples": Tally.of(*self.examining.on_tests())
        }
        if len((earlier := self._tally(sample.earlier)).pairs) >= HANDFUL:
            tallies["Queries of other batches, or since removed"] = earlier
        return tallies

    def _score(self, sample: Sample) -> dict[str, Tally]:
        """Where most images are in no class, the overall figure says little of the classes."""
        left = self._tally(sample.answers)
        self._pairs = left.pairs
        self.figure.setText("Label more to narrow the ranges" if sample.question else "The score")
        note = _outcomes(left.pairs.values())
        self.mistakes.show_images(left.wrong)
        self.mistakes.setVisible(bool(left.wrong))
        if not sample.labelled:
            self.note.setText(note if left.pairs else "")
            return {"These queries, and new images like them": left}
        note += (
            "\nYou labelled the hardest yourself, so the figure for new images adds "
            f"{len(sample.labelled)} of those, each scored without its label."
        )
        if self.examining.is_of_frozen_encoders:
            note += " They do not gain from Improve, so it errs low."
        self.note.setText(note)
        return {
            "The queries that you have not labelled": left,
            "New images like these queries": self._tally(sample.answers | sample.labelled),
        }

    def _tally(self, labels: dict[str, str]) -> Tally:
        return Tally.of(labels, self.examining.predictions(labels))

    def _forget(self) -> None:
        if self.session.edit(lambda project: project.forget_answers()):
            self.session.announced.emit("Your answers are forgotten. Ctrl+Z brings them back.")

    def _enlarge(self) -> None:
        if self.asking:
            self.session.selection.enlarge(self.asking)

    def _mark(self, ref: str) -> Mark:
        said, answer = self._pairs.get(ref, ("", ""))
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
                text = f"{place}  {title or 'None of these'}"
                self.buttons[name] = Button(text, lambda name=name: self.answer(name), hint=name)  # type: ignore[misc]
                self._choices.addWidget(self.buttons[name], *divmod(place, 3))
            rows = ceil(len(names) / 3)  # Very many are typed, and the picture needs the room.
            self._scroll.setFixedHeight(34 * (rows if rows <= 5 else 2))
        for button in self.buttons.values():
            button.disable_because("" if self.asking else "Every query has been labelled.")


def _outcomes(pairs: Collection[tuple[str, str]]) -> str:
    """What went wrong, from each prediction and its answer. '' is no class."""
    kinds = Counter((bool(said), bool(answer)) for said, answer in pairs if said != answer)
    mistakes = {
        "in the wrong class": kinds[True, True],
        "left unknown": kinds[False, True],
        "put in a class though in none": kinds[True, False],
    }
    if not kinds:
        return f"It agrees with all {len(pairs)} of your answers."
    return f"Its mistakes: {', '.join(f'{n} {kind}' for kind, n in mistakes.items() if n)}."
