"""Choosing one of very many things by typing part of its name."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPixmap
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from helagui.gui.widgets.basics import breakable, label
from helagui.gui.widgets.layouts import column

MOST_LISTED = 300
MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Entry(NamedTuple):
    key: str
    title: str
    detail: str = ""
    """Follows the title, and is not searched."""
    colour: QColor | None = None


def matching(entries: Sequence[Entry], typed: str) -> list[Entry]:
    """Those with every typed word: the very name, then by how it starts, then by any word's start.

    Case and accents do not matter, and the same letters always find the same entry.
    """
    words = _plain(typed).split()
    whole = " ".join(words)

    def rank(entry: Entry) -> tuple[bool, bool, bool, bool]:
        title = _plain(entry.title)
        starts_words = all(f" {word}" in f" {title}" for word in words)
        return entry.title == typed, title == whole, title.startswith(whole), starts_words

    found = [entry for entry in entries if all(word in _plain(entry.title) for word in words)]
    return sorted(found, key=rank, reverse=True)


class Finder(QFrame):
    def __init__(
        self,
        parent: QWidget,
        question: str,
        entries: Sequence[Entry],
        take: Callable[[str], object],
        new: str = "",
    ) -> None:
        """With `new`, such as "New class", a name that is not listed can be taken too."""
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self._entries, self._take, self._new = entries, take, new
        self.shown: list[Entry] = []
        self.field = QLineEdit(placeholderText="Type part of a name")
        self.field.setAccessibleName(question)
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setAccessibleName("Matches")
        self.list.setProperty("role", "matches")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        keys = "↑ ↓ choose  ·  Enter takes it  ·  Esc cancels"
        self.setLayout(column(label(question, "heading"), self.field, self.list, keys, margin=10))
        self.resize(360, 330)
        self.field.textChanged.connect(self._list_matches)
        self.list.itemClicked.connect(self._finish)

    def open(self, typed: str = "", corner: QPoint | None = None) -> None:
        """By default at the top right of its parent, clear of the middle."""
        parent = self.parentWidget()
        assert parent
        self.move(corner or parent.mapToGlobal(QPoint(parent.width() - self.width() - 8, 70)))
        self.field.setText(typed)
        self._list_matches()
        self.show()
        self.field.setFocus()

    def event(self, event: QEvent) -> bool:
        """Its parent's shortcuts reach into a popup, and would take Esc from it."""
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        elif event.key() in MOVES:
            QApplication.sendEvent(self.list, event)
        else:
            super().keyPressEvent(event)

    def _list_matches(self) -> None:
        typed = self.field.text().strip()
        self.shown = matching(self._entries, typed)[:MOST_LISTED]
        is_listed = any(entry.title.casefold() == typed.casefold() for entry in self.shown)
        if self._new and typed and not is_listed:
            self.shown.append(Entry(typed, f"{self._new} “{typed}”"))
        self.list.clear()
        for entry in self.shown:
            item = QListWidgetItem(f"{breakable(entry.title)}   {entry.detail}".strip(), self.list)
            if entry.colour:
                swatch = QPixmap(10, 10)
                swatch.fill(entry.colour)
                item.setData(Qt.ItemDataRole.DecorationRole, swatch)
        self.list.setCurrentRow(0)

    def _finish(self) -> None:
        if self.shown:
            key = self.shown[self.list.currentRow()].key
            self.close()
            self._take(key)


@cache
def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[\s_/\\-]+", " ", unaccented)
