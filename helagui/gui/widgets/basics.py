"""Labels and controls in the app's style. All text is plain: a name is never markup."""

import html
import re
from collections.abc import Callable, Mapping
from typing import Any

import qtawesome
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QComboBox,
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QWidget,
)

from helagui.gui.widgets.theme import theme

Index = QModelIndex | QPersistentModelIndex


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(60)
    return widget


def filler(text: str = "", at_right: bool = False) -> QLabel:
    """Muted words that take whatever room is left in a row, and never widen the window."""
    widget = label(text, "muted")
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    if at_right:
        widget.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return widget


def plain_tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that says exactly `text`."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def breakable(name: str) -> str:
    """So that a long name with no spaces in it can still wrap."""
    return re.sub(r"([_./\\]|[^\s_./\\]{20})", "\\1\u200b", name)


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def icon(name: str, colour: str = "muted") -> QIcon:
    return qtawesome.icon(f"mdi6.{name}", color=theme()[colour], color_disabled=theme()["faint"])


class Button(QPushButton):
    def __init__(
        self,
        text: str,
        action: Callable[[], object] | None = None,
        symbol: str = "",
        role: str = "",
        hint: str = "",
    ) -> None:
        super().__init__(menu_text(text))
        self.hint, self._symbol = hint, symbol
        self.setProperty("role", role)
        self.setAutoDefault(False)
        self.setAccessibleName(text or hint)
        self.setToolTip(plain_tooltip(hint))
        if action:
            self.clicked.connect(without_arguments(action))
        if symbol:
            self._tint()
            theme().changed.connect(self._tint)

    def disable_because(self, reason: str) -> None:
        """A disabled button says why. With no reason, it is enabled."""
        self.setEnabled(not reason)
        self.setToolTip(plain_tooltip(reason or self.hint))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.menu():
            self.click()
        else:
            super().keyPressEvent(event)

    def _tint(self) -> None:
        self.setIcon(
            icon(self._symbol, "on_accent" if self.property("role") == "primary" else "muted")
        )


def fill_menu(menu: QMenu, entries: Mapping[str, Callable[..., object]]) -> None:
    for text, action in entries.items():
        menu.addAction(menu_text(text)).triggered.connect(without_arguments(action))


def without_arguments(action: Callable[..., object]) -> Callable[[], object]:
    """Qt passes a signal's arguments to any function that could take them, defaults included."""
    return lambda: action()


def menu_button(text: str, entries: Mapping[str, Callable[[], object]], **style: str) -> Button:
    button = Button(text, None, **style)
    menu = QMenu(button)
    fill_menu(menu, entries)
    button.setMenu(menu)
    return button


class ChoiceBox(QComboBox):
    """Entries by key. Only the user's own choices call `action`."""

    def __init__(
        self, name: str, entries: Mapping[Any, str], action: Callable[[Any], object] | None = None
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(plain_tooltip(name))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._entries: dict[Any, str] = {}
        self.offer(entries)
        if action:
            self.activated.connect(lambda: action(self.key))

    @property
    def key(self) -> Any:
        return list(self._entries)[self.currentIndex()] if self._entries else None

    def offer(self, entries: Mapping[Any, str]) -> None:
        if list(entries.items()) != list(self._entries.items()):
            key, self._entries = self.key, dict(entries)
            self.clear()
            self.addItems(list(entries.values()))
            self.show_key(key)

    def disable_because(self, reason: str) -> None:
        """A disabled box says why. With no reason, it is enabled."""
        self.setEnabled(not reason)
        self.setToolTip(plain_tooltip(reason or self.accessibleName()))

    def show_key(self, key: Any) -> None:
        if key in self._entries:
            self.setCurrentIndex(list(self._entries).index(key))


class NumberBox(QSpinBox):
    def __init__(
        self, name: str, low: int, high: int, action: Callable[[int], object] | None = None
    ):
        super().__init__(minimum=low, maximum=high)
        self.setKeyboardTracking(False)
        self.setAccessibleName(name)
        self.setToolTip(plain_tooltip(name))
        if action:
            self.valueChanged.connect(action)

    def show_value(self, value: int) -> None:
        with QSignalBlocker(self):
            self.setValue(value)


def slider(name: str, low: int, high: int, value: int, action: Callable[[int], object]) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setAccessibleName(name)
    widget.setRange(low, high)
    widget.setValue(value)
    widget.setPageStep(max(1, (high - low) // 20))
    widget.valueChanged.connect(action)
    return widget


def on_key(
    widget: QWidget,
    keys: str | QKeySequence.StandardKey,
    action: Callable[[], object],
    reach: Qt.ShortcutContext = Qt.ShortcutContext.WidgetWithChildrenShortcut,
) -> QShortcut:
    """While the widget shows and, by default, the focus is in it."""
    shortcut = QShortcut(QKeySequence(keys), widget, action)
    shortcut.setContext(reach)
    return shortcut
