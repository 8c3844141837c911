"""Suggested classes: groups of like queries, as cards to name, merge or dismiss."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from helagui.gui.panes.support.group_card import GroupCard
from helagui.gui.state.suggesting import Suggesting
from helagui.gui.widgets.basics import Button, ChoiceBox, NumberBox, filler, label, on_key
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder

CARDS_AT_ONCE, MOST_GROUPS = 3, 100
ADVICE = (
    "Naming a group makes examples of its large images. Give two groups one name to merge them. "
    "If an image does not belong, select it and press Delete."
)
KEYS = "Enter names  ·  Ctrl+M merges  ·  Delete dismisses  ·  ↑ ↓ move  ·  Tab: images"
AMONG = {False: "Unlabelled queries", True: "Unknown queries"}


class Suggestions(QWidget):
    finished = Signal()

    def __init__(self, suggesting: Suggesting) -> None:
        super().__init__()
        self.suggesting, self.sorting = suggesting, suggesting.sorting
        self.cards: list[GroupCard] = []
        self.among = ChoiceBox("Which queries to group", AMONG, lambda _: self._suggest())
        self.count = NumberBox("How many groups", 0, MOST_GROUPS, lambda _: self._suggest())
        self.count.setSpecialValueText("Auto")
        self.done = Button("Done", self.finished.emit, role="primary", hint="Back to the queries")
        self._list = column()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(boxed(column(self._list, None)))
        work = column(label(ADVICE, "advice", wrap=True), self._scroll, filler(KEYS))
        self.placeholder = Placeholder(boxed(work), "shape-plus-outline")
        title = label("Suggested classes", "heading")
        heading = row(title, None, self.among, "Groups", self.count, self.done)
        self.setLayout(column(heading, self.placeholder))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._more = QTimer(self, singleShot=True, interval=10)
        self._more.timeout.connect(self._add_cards)
        on_key(self, "Escape", self.finished.emit)
        suggesting.changed.connect(self._show_groups)
        self.sorting.changed.connect(self._follow_labels)

    def begin(self, only_unknown: bool) -> None:
        self.among.show_key(only_unknown)
        self.count.show_value(0)
        self.setFocus()
        self._suggest()

    def _suggest(self) -> None:
        self.suggesting.suggest(self.among.key, self.count.value() or None)

    def _show_groups(self) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = []
        remedies = {"Group all the unlabelled": partial(self.begin, False)}
        self.placeholder.say(self.suggesting.why_none, remedies if self.among.key else {})
        self._follow_labels()
        self._add_cards()
        if self.cards and self.hasFocus():
            self.cards[0].setFocus()

    def _add_cards(self) -> None:
        """A few at a time, so that a hundred do not stall the window."""
        waiting = self.suggesting.groups[len(self.cards) :]
        for group in waiting[:CARDS_AT_ONCE]:
            card = GroupCard(self.suggesting, group)
            card.stepped.connect(partial(self._step, card))
            card.dismissed.connect(partial(self._dismiss, card))
            self.cards.append(card)
            self._list.addWidget(card)
            card.show()
            self.setTabOrder(card.field, card.examples)
        if len(waiting) > CARDS_AT_ONCE:
            self._more.start()

    def _follow_labels(self) -> None:
        if not self.isVisible():
            return
        for card in self.cards:
            card.refresh()

    def _step(self, card: GroupCard, step: int) -> None:
        place = max(self.cards.index(card) + step, 0)
        if place < len(self.cards):
            self.cards[place].setFocus()
            self.cards[place].field.selectAll()
            self._scroll.ensureVisible(0, self.cards[place].geometry().center().y(), 0, 150)
        else:
            self.done.setFocus()

    def _dismiss(self, card: GroupCard) -> None:
        self._step(card, 1)
        self.cards.remove(card)
        self.suggesting.groups.remove(card.group)
        card.hide()
        card.deleteLater()
