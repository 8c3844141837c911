"""The support set: a card for each class."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu, QScrollArea, QWidget

from helagui.gui.panes.support.stand_in_shelf import StandInShelf
from helagui.gui.state.dropped import Dropped
from helagui.gui.state.examining import Examining
from helagui.gui.state.stand_ins import StandIns
from helagui.gui.widgets.basics import Button, breakable, fill_menu, label, on_key, plain_tooltip
from helagui.gui.widgets.drops import DropTarget
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.pickers import pick_files, pick_folder
from helagui.gui.widgets.theme import ink_on, theme
from helagui.gui.widgets.tiles import Mark

CARDS_AT_ONCE = 3


class ClassCard(QFrame):
    def __init__(self, stand_ins: StandIns, name: str, mark: Callable[[str], Mark]) -> None:
        super().__init__()
        self.stand_ins, self.importing = stand_ins, stand_ins.sorting.importing
        self.session, self.name = stand_ins.session, name
        self.setProperty("role", "card")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.key = label()
        self.key.setFixedHeight(20)
        self.key.setMinimumWidth(20)
        self.key.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.title = QLineEdit(name)
        self.title.setProperty("role", "name")
        self.title.setAccessibleName("Class name")
        self.title.setToolTip(
            plain_tooltip("Rename the class (F2). Another class's name merges the two.")
        )
        self.title.setAcceptDrops(False)
        # Focus that fell here by itself would turn the labelling keys into a new name.
        self.title.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.title.returnPressed.connect(self.setFocus)
        self.title.setCursorPosition(0)
        self.title.editingFinished.connect(self._rename)
        self.full_name = label(breakable(name), "muted", wrap=True)
        """For a name that is too long for its field."""
        self.count = label(role="muted")
        self.grid = Grid(
            self.session.selection,
            self.session.thumbnails,
            f"Images of {name}",
            50,
            mark,
            most_rows=3,
        )
        self.shelf: StandInShelf | None = None
        """In place of the grid, while there are no examples."""
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        more = Button("", None, "dots-horizontal", "flat", f"More for {name}")
        more.setMenu(self.menu)
        add = Button("", self._browse, "plus", "flat", f"Add images to {name}")
        self.setLayout(
            column(
                row(self.key, self.title, self.count, add, more, grow=self.title),
                self.full_name,
                self.grid,
                margin=7,
            )
        )
        self.layout().setSpacing(2)  # type: ignore[union-attr]
        DropTarget(self, self.take)
        on_key(self, "F2", self.edit_name)
        on_key(self, QKeySequence.StandardKey.Paste, lambda: self.take(Dropped.pasted()))
        for key in ("Delete", "Backspace"):
            on_key(self.grid, key, self.remove_selected)

    def show_images(self, number: int, refs: list[str]) -> None:
        self.key.setText(str(number))
        self.key.setToolTip(plain_tooltip(f"Type {number} to put the selected images here."))
        colour = theme().of_class(self.name)
        ink = ink_on(colour).name()
        style = f"QLabel {{ background: {colour.name()}; color: {ink}; border-radius: 10px; }}"
        if style != self.key.styleSheet():
            self.key.setStyleSheet(style)
        self.count.setText(str(len(refs)))
        self.grid.show_images(refs)
        self.grid.setVisible(bool(refs))
        if not (refs or self.shelf):
            self.shelf = StandInShelf(self.stand_ins, self.name)
            self.layout().addWidget(self.shelf)  # type: ignore[union-attr]
        if self.shelf:
            self.shelf.setVisible(not refs)

    def resizeEvent(self, event: QResizeEvent) -> None:
        needed = self.title.fontMetrics().horizontalAdvance(self.name)
        self.full_name.setVisible(needed > self.title.width() - 10)

    def take(self, dropped: Dropped) -> None:
        if dropped:
            self.importing.add_to_class(self.name, dropped)

    def edit_name(self) -> None:
        self.title.setFocus()
        self.title.selectAll()

    def remove_selected(self) -> None:
        refs = self.grid.selected()
        self.session.edit(lambda project: project.remove_examples(refs))
        self.session.selection.clear()

    def remove(self) -> None:
        answers = list(self.session.project.labels.answers.values()).count(self.name)
        if self.session.edit(lambda project: project.remove_class(self.name)) and answers:
            self.session.announced.emit(
                f"The blind check will ask again about the {answers} that you put in {self.name}."
            )

    def _browse(self) -> None:
        self.take(Dropped(pick_files(self, f"Images of {self.name}")))

    def _rename(self) -> None:
        new = self.title.text()
        self.title.setText(self.name)
        if new != self.name:
            self.session.edit(lambda project: project.rename(self.name, new))

    def _fill_menu(self) -> None:
        edit, name = self.session.edit, self.name
        others = [other for other in self.session.project.labels.classes if other != name]
        self.menu.clear()
        fill_menu(
            self.menu, {"Rename": self.edit_name, "Paste": lambda: self.take(Dropped.pasted())}
        )
        merges = {o: lambda o=o: edit(lambda project: project.rename(name, o)) for o in others}
        if merges:
            fill_menu(self.menu.addMenu("Merge into"), merges)
        fill_menu(self.menu, {"Remove the class": self.remove})


class ClassCards(QWidget):
    suggestions_wanted = Signal()

    def __init__(self, examining: Examining, stand_ins: StandIns) -> None:
        super().__init__()
        self.stand_ins = stand_ins
        self.examining, self.session = examining, examining.session
        self.importing = examining.sorting.importing
        self._flags = examining.flags
        self.cards: dict[str, ClassCard] = {}
        self._support: dict[str, list[str]] = {}
        self._more = QTimer(self, singleShot=True, interval=10)
        self._more.timeout.connect(self._add_cards)
        self._list = column()
        self.zone = QFrame()
        self.zone.setProperty("role", "drop")
        self.zone.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        words = label(
            "Drop images for a new class, or folders or a zip for several.", "muted", wrap=True
        )
        words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._first = Button("Choose a folder…", self.browse, "folder-outline", "primary")
        hint = "Find groups of like queries, to name as classes (Ctrl+G)"
        self.suggest = Button(
            "Suggest classes", self.suggestions_wanted.emit, "creation", hint=hint
        )
        buttons = column(row(None, self._first, None), row(None, self.suggest, None))
        self.zone.setLayout(column(None, words, buttons, None, margin=10))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(boxed(column(self._list, self.zone, grow=self.zone)))
        self.summary = label(role="muted")
        new = Button("New class", self.new_class, "plus", hint="Ctrl+Shift+N")
        folders = Button("", self.browse, "folder-plus-outline", hint="Add classes from folders…")
        heading = row(label("Classes", "heading"), self.summary, None, new, folders)
        self._scroll = scroll
        self.setLayout(column(heading, scroll))
        self.setMinimumWidth(300)
        for target in (self, self.zone):
            DropTarget(target, self.take)
        on_key(self.zone, QKeySequence.StandardKey.Paste, lambda: self.take(Dropped.pasted()))
        self.session.labels_changed.connect(self.refresh)
        examining.changed.connect(self._show_flags)
        self.refresh()

    def refresh(self) -> None:
        support = self.session.project.support
        self.suggest.setVisible(bool(self.session.project.labels.queries))
        if self.cards and list(support.items()) == list(self._support.items()):
            return
        theme().tell_apart(support)
        for name in self.cards.keys() - support.keys():
            card = self.cards.pop(name)
            card.title.blockSignals(True)
            card.hide()
            self._list.removeWidget(card)
            card.deleteLater()
        self._support = support
        self._first.setVisible(not support)
        self._add_cards()
        for position, name in enumerate(name for name in support if name in self.cards):
            self.cards[name].show_images(position + 1, support[name])
        count = sum(map(len, support.values()))
        self.summary.setText({0: "", 1: "1 image"}.get(count, f"{count:,} images"))

    def _add_cards(self) -> None:
        """A few at a time, so that a drop of many classes does not stall the window."""
        allowed = len(self.cards) + CARDS_AT_ONCE
        for position, (name, refs) in enumerate(self._support.items()):
            if name not in self.cards:
                if len(self.cards) == allowed:
                    self._more.start()
                    return
                self.cards[name] = ClassCard(self.stand_ins, name, self._mark)
                self.cards[name].show_images(position + 1, refs)
            if self._list.indexOf(self.cards[name]) != position:
                self._list.insertWidget(position, self.cards[name])

    def take(self, dropped: Dropped) -> None:
        if dropped:
            self.importing.add_classes(dropped)

    def browse(self) -> None:
        if folder := pick_folder(self, "A class's folder, or a folder of them"):
            self.take(Dropped([str(folder)]))

    def new_class(self) -> None:
        name = self.importing.spare_name()
        self.session.edit(lambda project: project.add({name: []}))
        if card := self.cards.get(name):
            card.show()
            card.edit_name()
            QTimer.singleShot(50, card, lambda: self._scroll.ensureWidgetVisible(card))

    def _show_flags(self) -> None:
        if (flags := self.examining.flags) != self._flags:
            self._flags = flags
            for card in self.cards.values():
                card.grid.redraw()

    def _mark(self, ref: str) -> Mark:
        return Mark(badge="!", note=str(self._flags[ref])) if ref in self._flags else Mark()
