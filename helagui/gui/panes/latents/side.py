"""The map with the inspector: one above the other, or side by side across the whole window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from helagui.gui.panes.latents.inspector import Inspector
from helagui.gui.panes.latents.panel import LatentsPanel
from helagui.gui.state.session import Session
from helagui.gui.widgets.basics import on_key
from helagui.gui.widgets.layouts import column, split

WIDTH = 285


class SidePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.latents, self.inspector = LatentsPanel(session), Inspector(session)
        self._parts = split("side", {self.latents: 310, self.inspector: 320}, vertical=True)
        self._upright = self._parts.saveState()
        self.setLayout(column(self._parts))
        self.setContentsMargins(0, 10, 10, 10)
        self.setMinimumWidth(WIDTH)
        on_key(self, "Escape", lambda: self.latents.fill.setChecked(False))

    def set_filling(self, is_filling: bool) -> None:
        self.setContentsMargins(10 if is_filling else 0, 10, 10, 10)
        if is_filling:
            self._upright = self._parts.saveState()
            self._parts.setOrientation(Qt.Orientation.Horizontal)
            self._parts.setSizes([self.window().width() - WIDTH, WIDTH])
        else:
            self._parts.restoreState(self._upright)
