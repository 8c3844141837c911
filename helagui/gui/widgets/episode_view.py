"""An episode, class by class, with each query marked right or wrong; and the controls to browse."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from helagui.core.data.episodes import Protocol
from helagui.gui.episodes import EpisodeState, Rows
from helagui.gui.session import Session
from helagui.gui.theme import theme
from helagui.gui.widgets.basics import Button, Choice, Number, boxed, column, label, row, tip
from helagui.gui.widgets.grid import GAP, Grid, Mark
from helagui.gui.widgets.notices import Notice

NAME_WIDTH = 84
SPLITS = {"train": "Train", "val": "Validation", "test": "Test", "all": "All"}


class EpisodeView(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.session = session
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
                Grid(self.session, name, 40, self._mark, most_rows=9)
                for name in ("Support", "Queries")
            )
            self._lines.append(line := (label(), next(grids), next(grids)))
            line[0].setFixedWidth(NAME_WIDTH)
            for place, widget in enumerate(line):
                self._layout.addWidget(widget, len(self._lines), place)
        for number, line in enumerate(self._lines):
            for widget in line:
                widget.setVisible(number < len(rows))
        for (title, *grids_), (name, pair) in zip(self._lines, rows.items(), strict=False):
            title.setText(
                title.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, NAME_WIDTH)
            )
            title.setToolTip(tip(name))
            for grid, refs in zip(grids_, pair, strict=True):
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
            across = [-(-count // lines) for count in (shots, queries)]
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


class ProtocolControls(QWidget):
    """Ways, shots, queries, seed and the classes to draw from."""

    def __init__(self, change: Callable[..., object], *extra: str) -> None:
        super().__init__()
        limits = {"ways": (2, 200), "shots": (1, 200), "queries": (1, 200), "seed": (0, 9999)}
        limits |= dict.fromkeys(extra, (1, 100_000))
        self.numbers = {
            name: Number(name.capitalize(), *span, lambda value, name=name: change(**{name: value}))  # type: ignore[misc]
            for name, span in limits.items()
        }
        self.split = Choice("Classes to draw from", SPLITS, lambda split: change(split=split))
        for name, box in self.numbers.items():
            (box.setPrefix if name == "seed" else box.setSuffix)(
                "seed " if name == "seed" else f" {name}"
            )
        self.setLayout(row(self.split, *self.numbers.values()))

    def show_protocol(self, protocol: Protocol) -> None:
        self.split.show_key(protocol.split)
        for name, box in self.numbers.items():
            box.show_value(getattr(protocol, name))


class EpisodeBrowser(QWidget):
    def __init__(self, state: EpisodeState, compact: bool = False) -> None:
        super().__init__()
        self.state = state
        self.controls = ProtocolControls(state.set_protocol)
        self.number = Number(
            "Episode", 1, state.protocol.episodes, lambda number: state.go_to(number - 1)
        )
        self.back = Button(
            "",
            lambda: state.go_to(state.index - 1),
            "chevron-left",
            "flat",
            "Previous episode (Alt+Left)",
        )
        self.next = Button(
            "",
            lambda: state.go_to(state.index + 1),
            "chevron-right",
            "flat",
            "Next episode (Alt+Right)",
        )
        self.back.setShortcut("Alt+Left")
        self.next.setShortcut("Alt+Right")
        self.score, self.notice, self.view = (
            label(role="heading"),
            Notice(),
            EpisodeView(state.session),
        )
        steps = row(self.back, self.number, self.next, self.score, None)
        self.number.setPrefix("Episode ")
        top = (
            row(steps, self.controls, grow=steps)
            if compact
            else column(row(self.controls, None), steps)
        )
        self.setLayout(column(top, self.notice, self.view, grow=self.view))
        state.changed.connect(self.refresh)
        state.protocol_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        state, scene = self.state, self.state.scene
        self.controls.show_protocol(state.protocol)
        self.number.show_value(state.index + 1)
        self.notice.say(state.problem)
        guesses = (
            dict(zip(scene.predictions.files, scene.predictions.labels, strict=True))
            if scene
            else {}
        )
        self.view.show_episode(state.rows, guesses)
        if scene:
            right = sum(scene.truth[ref] == guess for ref, guess in guesses.items())
            self.score.setText(f"{right} of {len(guesses)} correct")
        else:
            waiting = "Classifying…" if state.rows else "Checking the images…"
            self.score.setText("" if state.problem else waiting)
