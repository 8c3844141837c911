"""Choosing a protocol, and stepping through its episodes."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from helagui.core.data.episodes import Protocol
from helagui.gui.state.episodes import EpisodeState
from helagui.gui.widgets.basics import Button, Choice, Number, label
from helagui.gui.widgets.episode_view import EpisodeView
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice

SPLIT_TITLES = {"train": "Train", "val": "Validation", "test": "Test", "all": "All"}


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
        self.split = Choice("Classes to draw from", SPLIT_TITLES, lambda split: change(split=split))
        self.numbers["seed"].setPrefix("seed ")
        suffixes = {
            "ways": "-way",
            "shots": "-shot",
            "queries": " queries",
            "episodes": " episodes",
        }
        for name, box in self.numbers.items():
            box.setSuffix(suffixes.get(name, ""))
        self.setLayout(row(self.split, *self.numbers.values()))

    def show_protocol(self, protocol: Protocol) -> None:
        self.split.show_key(protocol.split)
        for name, box in self.numbers.items():
            box.show_value(getattr(protocol, name))


class EpisodeBrowser(QWidget):
    def __init__(self, state: EpisodeState, compact: bool = False) -> None:
        """A `compact` one leaves it to its pane to say what is wrong."""
        super().__init__()
        self.state, self._compact = state, compact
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
        self.score = label(role="heading")
        self.notice = Notice()
        self.view = EpisodeView(state.session)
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
        self.notice.say("" if self._compact else state.problem)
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
            self.score.setText("" if state.problem or state.waiting_for else "Classifying…")
