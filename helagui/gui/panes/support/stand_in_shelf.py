"""What the card of a class with no examples shows: the queries that suit its name."""

from PySide6.QtWidgets import QWidget

from helagui.gui.state.stand_ins import StandIns
from helagui.gui.widgets.basics import Button, label, on_key
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.tiles import Mark

GUESS = Mark(badge="?", note="A guess from the class's name. Enter keeps it, and Delete skips it.")


class StandInShelf(QWidget):
    def __init__(self, stand_ins: StandIns, name: str) -> None:
        super().__init__()
        self.stand_ins, self.name, session = stand_ins, name, stand_ins.session
        self.hint = label(role="muted", wrap=True)
        title = f"Guesses for {name}"
        self.grid = Grid(
            session.selection, session.thumbnails, title, 50, lambda _: GUESS, most_rows=1
        )
        hint = "Guess which queries suit the name of each class with no examples (Ctrl+Shift+F)"
        self.start = Button("Start from its name", stand_ins.start, "text-search", "flat", hint)
        hint = "They are right: make examples of the selected ones, or else of all"
        self.keep = Button("Keep as examples", self._keep, "check", "flat", hint)
        hint = "List every query that is guessed to be of this class"
        self.more = Button("Show all", lambda: stand_ins.show_guesses(name), "", "flat", hint)
        self.setLayout(column(self.hint, self.grid, row(self.start, self.keep, self.more, None)))
        for key in ("Return", "Enter"):
            on_key(self.grid, key, self._keep)
        for key in ("Delete", "Backspace"):
            on_key(self.grid, key, lambda: stand_ins.leave_out(list(self.grid.selected())))
        stand_ins.changed.connect(self.refresh)
        session.labels_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        refs, is_started = self.stand_ins.of(self.name), self.name in self.stand_ins.names
        if not is_started:
            self.hint.setText("Drop or paste images here.")
        elif refs is None:
            self.hint.setText("Looking for queries that suit its name…")
        elif refs:
            self.hint.setText("Guessed from its name, until it has examples.")
        else:
            self.hint.setText("No query suits this name best. Drop or paste images here.")
        self.grid.show_images(refs or [])
        self.start.setVisible(not is_started and bool(self.stand_ins.sorting.queries))
        for part in (self.grid, self.keep, self.more):
            part.setVisible(bool(refs))

    def _keep(self) -> None:
        self.stand_ins.accept(self.name, list(self.grid.selected() or self.grid.refs))
