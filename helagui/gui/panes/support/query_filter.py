"""The controls that say which queries are listed: a view, and a folder."""

import os

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from helagui.gui.panes.support.query_views import MATCHES, view_titles
from helagui.gui.state.browsing import Browsing
from helagui.gui.widgets.basics import Button, ChoiceBox, menu_text, on_key, plain_tooltip
from helagui.gui.widgets.finder import Entry, Finder
from helagui.gui.widgets.layouts import row

EVERY_FOLDER = "All folders"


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
        self.folder = Button(
            EVERY_FOLDER, self.ask_for_folder, "folder-outline", hint="Show one folder (F7)"
        )
        self.setLayout(row(self.view, self.folder))
        on_key(self, "F6", self.view.showPopup, Qt.ShortcutContext.WindowShortcut)
        on_key(self.folder, "F7", self.ask_for_folder, Qt.ShortcutContext.WindowShortcut)
        browsing.matched.connect(self._show_matches)

    def refresh(self) -> None:
        browsing = self.browsing
        if not self.view.view().isVisible():
            self.view.offer(view_titles(browsing))
        name = os.path.basename(browsing.folder) or EVERY_FOLDER
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 90)
        self.folder.setText(menu_text(short))
        self.folder.setVisible(browsing.folders.are_several(browsing.sorting.queries))

    def ask_for_folder(self) -> None:
        queries = self.browsing.sorting.queries
        entries = [Entry("", EVERY_FOLDER, f"({len(queries):,})")]
        for folder in self.browsing.folders.listing(queries):
            entries.append(Entry(folder.path, folder.title, f"({folder.size:,})"))
        finder = Finder(self, "Show which folder?", entries, self._choose_folder)
        finder.open(corner=self.folder.mapToGlobal(self.folder.rect().bottomLeft()))

    def _choose_folder(self, folder: str) -> None:
        self.browsing.choose_folder(folder)
        self.changed.emit()

    def _show_matches(self) -> None:
        self.refresh()
        self.view.show_key(MATCHES)
        self.changed.emit()
