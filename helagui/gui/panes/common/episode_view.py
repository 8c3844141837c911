"""An episode, class by class, with each query marked right or wrong."""

from math import ceil

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea

from helagui.gui.state.episodes import Rows
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.widgets.basics import label, plain_tooltip
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column
from helagui.gui.widgets.theme import theme
from helagui.gui.widgets.tiles import GAP, Mark

NAME_WIDTH = 84


class EpisodeView(QScrollArea):
    def __init__(self, selection: Selection, thumbnails: Thumbnails) -> None:
        super().__init__(widgetResizable=True)
        self.selection, self.thumbnails = selection, thumbnails
        self.rows: Rows = {}
        self.guesses: dict[str, str] = {}
        self._truth: dict[str, str] = {}
        self._lines: list[tuple[QLabel, Grid, Grid]] = []
        self._layout = QGridLayout()
        self._layout.setVerticalSpacing(2)
        self._layout.setColumnStretch(2, 1)
        for place, text in ((1, "Support"), (2, "Queries")):
            self._layout.addWidget(label(text, "muted"), 0, place)
        self.setWidget(boxed(column(self._layout, None)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_episode(self, rows: Rows, guesses: dict[str, str]) -> None:
        self.rows, self.guesses = rows, guesses
        self._truth = {ref: name for name, pair in rows.items() for part in pair for ref in part}
        theme().tell_apart(rows)
        while len(self._lines) < len(rows):
            grids = (
                Grid(self.selection, self.thumbnails, name, 40, self._mark, most_rows=9)
                for name in ("Support", "Queries")
            )
            self._lines.append(line := (label(), next(grids), next(grids)))
            line[0].setFixedWidth(NAME_WIDTH)
            for place, widget in enumerate(line):
                self._layout.addWidget(widget, len(self._lines), place)
        for number, line in enumerate(self._lines):
            for widget in line:
                widget.setVisible(number < len(rows))
        for (title, *line_grids), (name, pair) in zip(self._lines, rows.items(), strict=False):
            title.setText(
                title.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, NAME_WIDTH)
            )
            title.setToolTip(plain_tooltip(name))
            for grid, refs in zip(line_grids, pair, strict=True):
                grid.show_images(refs)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """The largest thumbnails at which the episode fits, on one line a class or on two."""
        if not self.rows:
            return
        shots, queries = (len(part) for part in next(iter(self.rows.values())))
        width, height = self.width() - NAME_WIDTH - 52, (self.height() - 24) // len(self.rows) - 5
        options = []
        for lines in (1, 2, 3):
            across = [ceil(count / lines) for count in (shots, queries)]
            options.append((min(width // sum(across), height // lines, 100), -lines, across[0]))
        cell, _, across_support = max(options)
        cell = max(cell, 30)
        for _title, support, query in self._lines:
            support.setFixedWidth(max(50, min(across_support * cell, width // 2) + 13))
            for grid in (support, query):
                grid.set_side(cell - GAP)

    def _mark(self, ref: str) -> Mark:
        truth, guess = self._truth[ref], self.guesses.get(ref)
        if guess is None:
            return Mark(truth)
        if guess == truth:
            return Mark(truth, badge="✓", note="Right")
        return Mark(guess, caption=truth, badge="✕", note=f"Wrong: taken for {guess}")
