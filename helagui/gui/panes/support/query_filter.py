"""The controls that say which queries are listed: a view, and a folder."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from helagui.gui.panes.support.folder_button import FolderButton
from helagui.gui.panes.support.query_views import MATCHES, view_titles
from helagui.gui.state.browsing import Browsing
from helagui.gui.widgets.basics import ChoiceBox, on_key, plain_tooltip
from helagui.gui.widgets.layouts import row


class QueryFilter(QWidget):
    changed = Signal()

    def __init__(self, browsing: Browsing) -> None:
        super().__init__()
        self.browsing = browsing
        self.view = ChoiceBox("Which queries to show", {}, lambda _: self.changed.emit())
        self.view.setToolTip(plain_tooltip("Which queries to show (F6)"))
        self.view.setFixedWidth(160)
        self.view.setMaxVisibleItems(20)
        self.view.view().setMinimumWidth(320)
        self.folder = FolderButton(self._choose_folder)
        self.setLayout(row(self.view, self.folder))
        on_key(self, "F6", self.view.showPopup, Qt.ShortcutContext.WindowShortcut)
        browsing.matched.connect(self._show_matches)

    def refresh(self) -> None:
        browsing = self.browsing
        if not self.view.view().isVisible():
            self.view.offer(view_titles(browsing))
        self.folder.offer(browsing.folders, browsing.sorting.queries, browsing.folder)

    def _choose_folder(self, folder: str) -> None:
        self.browsing.choose_folder(folder)
        self.changed.emit()

    def _show_matches(self) -> None:
        self.refresh()
        self.view.show_key(MATCHES)
        self.changed.emit()
