"""Rows, columns and splitters, each in one expression."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QSplitter, QVBoxLayout, QWidget

from helagui.gui.widgets.basics import label

Part = QWidget | QLayout | str | None
"""In a layout, text becomes a muted label and None a stretch."""


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], margin: int, grow: Part) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for part in parts:
        stretch = 1 if part is grow else 0
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(label(part, "muted") if isinstance(part, str) else part, stretch)
    return layout


def row(*parts: Part, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, grow)


def column(*parts: Part, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, grow)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def split(name: str, sizes: Mapping[QWidget, int], vertical: bool = False) -> QSplitter:
    """The window remembers each splitter by its name."""
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setObjectName(name)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(8)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter
