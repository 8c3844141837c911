"""Stepping through a protocol's episodes."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from helagui.gui.panes.common.episode_view import EpisodeView
from helagui.gui.panes.common.protocol_controls import ProtocolControls
from helagui.gui.state.episodes import EpisodeState
from helagui.gui.widgets.basics import Button, NumberBox, label
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice


class EpisodeBrowser(QWidget):
    def __init__(self, state: EpisodeState, compact: bool = False) -> None:
        """A `compact` one leaves it to its pane to say what is wrong."""
        super().__init__()
        self.state, self._compact = state, compact
        self.controls = ProtocolControls(state.set_protocol)
        self.number = NumberBox(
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
        self.view = EpisodeView(state.session.selection, state.session.thumbnails)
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
            caveat = ", in classes that it learnt" if state.is_learnt else ""
            self.score.setText(f"{right} of {len(guesses)} correct{caveat}")
        else:
            self.score.setText("" if state.problem or state.waiting_for else "Classifying…")
