"""Choosing one folder of queries to look at."""

import os
from collections.abc import Callable

from PySide6.QtCore import Qt

from helagui.core.images.refs import Refs
from helagui.core.projects.query_folders import QueryFolders
from helagui.gui.widgets.basics import Button, menu_text, on_key
from helagui.gui.widgets.finder import Entry, Finder

EVERY_FOLDER = "All folders"


class FolderButton(Button):
    def __init__(self, choose: Callable[[str], object]) -> None:
        """`choose` gets a folder's path, or '' for all of them."""
        super().__init__(EVERY_FOLDER, None, "folder-outline", hint="Show one folder (F7)")
        self._choose = choose
        self._pile: tuple[QueryFolders, Refs] | None = None
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the grid.
        self.clicked.connect(self.ask)
        on_key(self, "F7", self.ask, Qt.ShortcutContext.WindowShortcut)

    def offer(self, folders: QueryFolders, queries: Refs, chosen: str) -> None:
        self._pile = folders, queries
        name = os.path.basename(chosen) or EVERY_FOLDER
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 90)
        self.setText(menu_text(short))
        self.setVisible(folders.are_several(queries))

    def ask(self) -> None:
        if self._pile is None:
            return
        folders, queries = self._pile
        entries = [Entry("", EVERY_FOLDER, f"({len(queries):,})")]
        for folder in folders.listing(queries):
            entries.append(Entry(folder.path, folder.title, f"({folder.size:,})"))
        finder = Finder(self, "Show which folder?", entries, self._choose)
        finder.open(corner=self.mapToGlobal(self.rect().bottomLeft()))
