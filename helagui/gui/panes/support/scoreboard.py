"""Accuracies, each beside what it is the accuracy of."""

from collections.abc import Mapping

from PySide6.QtWidgets import QGridLayout, QWidget

from helagui.core.evaluation.intervals import wilson
from helagui.core.projects.blind_sample import Tally
from helagui.gui.widgets.basics import label

ROWS = 4


class Scoreboard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Tally] = {}
        self._rows = [
            (label(role="figure"), label(wrap=True), label(role="muted")) for _ in range(ROWS)
        ]
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setHorizontalSpacing(12)
        layout.setColumnStretch(1, 1)
        for number, cells in enumerate(self._rows):
            for place, cell in enumerate(cells):
                layout.addWidget(cell, number, place)

    def show_tallies(self, tallies: Mapping[str, Tally]) -> None:
        self.shown = {subject: tally for subject, tally in tallies.items() if tally.pairs}
        self.setVisible(bool(self.shown))
        lines = [_words(subject, tally) for subject, tally in self.shown.items()]
        for number, cells in enumerate(self._rows):
            for place, cell in enumerate(cells):
                cell.setText(lines[number][place] if number < len(lines) else "")
                cell.setVisible(number < len(lines))


def _words(subject: str, tally: Tally) -> tuple[str, str, str]:
    right, count = tally.right, len(tally.pairs)
    low, high = wilson(right, count)
    basis = f"{right} of {count}\n95% interval: {low:.0f}–{high:.0f}%"
    return f"{right / count:.0%} right", subject, basis
