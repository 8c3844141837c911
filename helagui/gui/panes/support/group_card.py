"""One suggested class: its best examples, and a field for its name."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit

from helagui.gui.state.suggesting import Group, Suggesting
from helagui.gui.widgets.basics import Button, filler, on_key
from helagui.gui.widgets.finder import Entry, Finder
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.theme import theme
from helagui.gui.widgets.tiles import TICK, Mark

SIDE, OTHERS_SIDE, OTHERS = 68, 34, 8
STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class NameField(QLineEdit):
    stepped = Signal(int)
    dismissed = Signal()

    def event(self, event: QEvent) -> bool:
        """With nothing typed, Undo is the project's."""
        is_undo = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo)
        if is_undo and event.type() == QEvent.Type.ShortcutOverride and not self.isModified():
            event.ignore()
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEPS:
            self.stepped.emit(STEPS[event.key()])
        elif event.key() == Qt.Key.Key_Delete and not self.text():
            self.dismissed.emit()
        else:
            super().keyPressEvent(event)


class GroupCard(QFrame):
    stepped = Signal(int)
    dismissed = Signal()

    def __init__(self, suggesting: Suggesting, group: Group) -> None:
        super().__init__()
        self.suggesting, self.group = suggesting, group
        self._name = ""
        selection, thumbnails = suggesting.session.selection, suggesting.session.thumbnails
        self.setProperty("role", "card")
        self.field = NameField(placeholderText="Name this group")
        self.field.setAccessibleName("The group's class")
        self.field.returnPressed.connect(lambda: self._take(self.field.text().strip()))
        self.field.stepped.connect(self.stepped)
        self.field.dismissed.connect(self.dismissed)
        self.size_in_words = filler()
        hint = "Add its first images to a class that there is already (Ctrl+M)"
        self.merge = Button("Merge into…", self._ask_for_class, "call-merge", "flat", hint)
        self.dismiss = Button("", self.dismissed.emit, "close", "flat", "Dismiss it (Delete)")
        self.examples = Grid(selection, thumbnails, "Its examples", SIDE, self._mark, most_rows=1)
        self.examples.setFixedWidth(len(group.examples) * self.examples.gridSize().width() + 14)
        self.others = Grid(selection, thumbnails, "Others in it", OTHERS_SIDE, most_rows=2)
        self.others.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for part in (self.merge, self.dismiss, self.others):
            part.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        for key in ("Delete", "Backspace"):
            on_key(self.examples, key, self._leave_out)
        on_key(self, "Ctrl+M", self.merge.click)
        self.field.setFixedWidth(220)
        words = self.size_in_words
        heading = row(self.field, words, self.merge, self.dismiss, grow=words)
        self.setLayout(column(heading, row(self.examples, self.others), margin=7))
        self.setFocusProxy(self.field)
        self.refresh()

    def refresh(self) -> None:
        examples, refs = self.group.examples, self.group.refs
        rest = refs[len(examples) :]
        self.examples.show_images(examples)
        self.others.show_images(rest[:: max(len(rest) // OTHERS, 1)][:OTHERS])
        if (name := self.suggesting.name_of(self.group)) != self._name:
            self._name = name
            self.field.setText(name)
        self.size_in_words.setText("1 image" if len(refs) == 1 else f"{len(refs):,} images")
        self.merge.setVisible(bool(self.suggesting.classes) and not name)

    def _take(self, name: str) -> None:
        if name:
            self.suggesting.name(self.group, name)
        self.field.setModified(False)
        self.stepped.emit(1)

    def _ask_for_class(self) -> None:
        entries = [Entry(n, n, colour=theme().of_class(n)) for n in self.suggesting.classes]
        finder = Finder(self, "Merge into which class?", entries, self._take)
        finder.open(corner=self.field.mapToGlobal(self.field.rect().bottomLeft()))

    def _leave_out(self) -> None:
        """The next best take their place."""
        if self._name:
            self.suggesting.session.announced.emit("They are examples now. See the class's card.")
        elif rest := self.group.refs.without(self.examples.selected()):
            self.group.refs = rest
            self.suggesting.session.selection.clear()
            self.refresh()
        else:
            self.dismissed.emit()

    def _mark(self, ref: str) -> Mark:
        name = self.suggesting.sorting.given.get(ref)
        return Mark(name, badge=TICK) if name else Mark(note="Delete leaves it out")
