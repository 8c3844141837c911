"""Light and dark colours, the style sheet, and each class's colour."""

from collections.abc import Iterable
from functools import cache
from importlib import resources
from math import ceil
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from helagui.core.base.home import preferences

COLOURS = {  # (light, dark)
    "window": ("#f4f5f7", "#191b20"),
    "surface": ("#ffffff", "#23262d"),
    "line": ("#e1e4e9", "#32363f"),
    "line_strong": ("#c3c9d2", "#4a505c"),
    "text": ("#1c2128", "#e7e9ee"),
    "muted": ("#5b6472", "#a0a8b6"),
    "faint": ("#9aa2ae", "#6b7280"),
    "accent": ("#2560d4", "#6ea2ff"),
    "on_accent": ("#ffffff", "#10141c"),
    "selection": ("#dfe9fd", "#2b3c5e"),
    "notice": ("#fdf0d5", "#453818"),
    "bad": ("#c22f2f", "#ff8585"),
}
# Okabe and Ito's colour-blind safe set, then some of Paul Tol's.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#8c6bd1", "#999933", "#44aa99", "#aa4499", "#888888", "#ddcc77"),
)


def resource(name: str) -> Path:
    return Path(str(resources.files("helagui.resources") / name))


def faded(colour: QColor, alpha: int) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), alpha)


def ink_on(colour: QColor) -> QColor:
    return QColor("black" if colour.lightnessF() > 0.42 else "white")


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.dark = False
        self._classes: dict[str, int] = {}
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def __getitem__(self, name: str) -> QColor:
        light, dark = COLOURS[name]
        return QColor(dark if self.dark else light)

    def apply(self) -> None:
        system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.dark = {"system": system, "light": False, "dark": True}[preferences().theme]
        role = QPalette.ColorRole
        palette = QPalette(self["surface"], self["window"])
        for name, roles in {
            "surface": (role.Base, role.ToolTipBase),
            "window": (role.AlternateBase,),
            "text": (role.Text, role.WindowText, role.ButtonText, role.ToolTipText),
            "faint": (role.PlaceholderText,),
            "accent": (role.Highlight, role.Link, role.Accent),
            "on_accent": (role.HighlightedText,),
        }.items():
            for each in roles:
                palette.setColor(each, self[name])
                if name == "text":
                    palette.setColor(QPalette.ColorGroup.Disabled, each, self["faint"])
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setStyle("Fusion")
        app.setPalette(palette)
        colours = {name: self[name].name() for name in COLOURS}
        app.setStyleSheet(Template(resource("style.qss").read_text()).substitute(colours))
        self.changed.emit()

    def tell_apart(self, names: Iterable[str]) -> None:
        """Classes shown together get different colours. Each keeps its own unless that clashes."""
        uses, uncoloured = [0] * len(CLASS_COLOURS), []
        names = list(dict.fromkeys(names))
        share = ceil(len(names) / len(CLASS_COLOURS))
        for name in names:
            if name in self._classes and uses[self._classes[name]] < share:
                uses[self._classes[name]] += 1
            else:
                uncoloured.append(name)
        for name in uncoloured:
            self._classes[name] = uses.index(min(uses))
            uses[self._classes[name]] += 1

    def of_class(self, name: str) -> QColor:
        if not name:
            return self["faint"]
        index = self._classes.setdefault(name, len(self._classes) % len(CLASS_COLOURS))
        return self.nth(index)

    def nth(self, index: int) -> QColor:
        index %= len(CLASS_COLOURS)
        return QColor(CLASS_COLOURS[index]).lighter(125 if self.dark and index == 0 else 100)


@cache
def theme() -> Theme:
    return Theme()
