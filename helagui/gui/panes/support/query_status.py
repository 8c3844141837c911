"""Words around the queries: how far the work has got, what to do next, and what went wrong."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from helagui.core.images.loading import MISSING
from helagui.gui.state.counting import Counting
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.stand_ins import StandIns
from helagui.gui.widgets.basics import filler, label, plain_tooltip
from helagui.gui.widgets.counts import errors_in_words
from helagui.gui.widgets.layouts import row
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import pick_folder

ROUGH = "With so few examples to hold out, confidences and “unknown” are rough guesses."
FIRST_CLASS = (
    "Press Suggest classes (Ctrl+G). Or select a few images of one kind, here or on the map, and "
    "type a name for them. F3 finds more like the selected one."
)
ONE_CLASS = (
    "With one class, each query is like these or unlike them. To sort into classes, name some "
    "images of another kind."
)
BY_NAME = (
    "A class with “?” is guessed from its name alone, and is not counted or exported. Select some "
    "that are right and press Enter to make them its examples."
)


class QueryStatus(QWidget):
    def __init__(self, counting: Counting, stand_ins: StandIns) -> None:
        super().__init__()
        self.counting, self.stand_ins, self.sorting = counting, stand_ins, counting.sorting
        self.progress = filler()
        self.errors_left = label()
        self.advice = label(role="advice", wrap=True)
        """For its owner to put above the queries."""
        self.setLayout(row(self.progress, self.errors_left, grow=self.progress))
        hint = "Among the queries that you have not labelled. The blind check corrects this."
        self.errors_left.setToolTip(plain_tooltip(hint))
        counting.changed.connect(self._show_errors)

    def refresh(self, listed: int) -> None:
        sorting, total = self.sorting, len(self.sorting.queries)
        parts = [f"{total:,} queries" if listed == total else f"{listed:,} of {total:,}"]
        counts = {
            "labelled": len(sorting.given) - len(sorting.confirmed),
            "confirmed": len(sorting.confirmed),
            "unreadable": len(sorting.unreadable),
        }
        parts += [f"{count:,} {kind}" for kind, count in counts.items() if count]
        self.progress.setText("  ·  ".join(parts) if total else "")
        if sorting.scene or sorting.waiting_for or not total:  # Not for the moment of a refit.
            self.advice.setText(self._advice() if total else "")
        self.advice.setVisible(bool(self.advice.text()))

    def _show_errors(self) -> None:
        pile = self.counting.pile
        self.errors_left.setText(errors_in_words(pile.errors_left, pile.total) if pile else "")
        self.errors_left.setEnabled(self.counting.is_current)

    def _advice(self) -> str:
        sorting = self.sorting
        if any(map(self.stand_ins.of, self.stand_ins.names)):
            return BY_NAME
        if not sorting.has_classes:
            return FIRST_CLASS
        if sorting.is_one_class:
            return sorting.waiting_for or ONE_CLASS
        if sorting.scene and not sorting.scene.classifier.calibrated:
            return ROUGH
        return sorting.waiting_for


class Problem(Notice):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session

    def refresh(self) -> None:
        problem = self.sorting.problem
        remedies: dict[str, Callable[[], object]] = {"Try again": self.sorting.look_again}
        if problem and self.session.project.choices.mask != "none":
            remedies = {"Use no mask": lambda: self.session.choose(mask="none")} | remedies
        missing = list(self.sorting.unreadable.values()).count(MISSING)
        if missing and not problem:
            problem = f"{missing:,} of the queries have moved, or are on a drive that is not here."
            remedies = {"Find them…": self._find_moved} | remedies
        if problem != self.text.text():
            self.say(problem, remedies)

    def _find_moved(self) -> None:
        if folder := pick_folder(self, "Where is the folder of queries now?"):
            self.sorting.importing.find_queries(folder)
