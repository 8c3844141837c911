"""Which of the queries are being looked at: one folder's, or those most like an image."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from helagui.core.classify.scores import Ranked
from helagui.core.images.loading import display_name
from helagui.core.images.refs import Refs
from helagui.gui.state import computing
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker


class Listing(NamedTuple):
    title: str
    refs: Refs
    """The best first."""


class Browsing(QObject):
    matched = Signal()
    matches_grew = Signal()

    def __init__(self, sorting: Sorting) -> None:
        super().__init__(sorting)
        self.sorting, self.session = sorting, sorting.session
        self.folders = self.session.project.lists.folders
        self.matches: Listing | None = None
        self._folder = ""
        self._listed = self._queries = sorting.queries
        self._ranked: tuple[Ranked, Ranked] | None = None
        self.worker = Worker(self, "Comparing")
        self.worker.failed.connect(lambda message, _: self.session.announced.emit(message))

    @property
    def folder(self) -> str:
        """Empty for all of them, as it is again once the chosen one has no queries left."""
        return "" if self.queries is self.sorting.queries else self._folder

    @property
    def queries(self) -> Refs:
        if self._listed is not self.sorting.queries:
            self.choose_folder(self._folder)
        return self._queries

    @property
    def ranked(self) -> Ranked | None:
        whole = self.sorting.ranked
        if whole is None or not self.folder:
            return whole
        if self._ranked is None or self._ranked[0] is not whole:
            self._ranked = (whole, replace(whole, queries=self.queries))
        return self._ranked[1]

    def choose_folder(self, folder: str) -> None:
        self._listed = listed = self.sorting.queries
        inside = self.folders.within(listed, folder) if folder else None
        self._folder, self._queries = (folder, inside) if inside else ("", listed)
        self._ranked = None
        if self.matches and not self.matches.refs.among(listed).any():
            self.matches = None

    def find_similar(self, ref: str) -> None:
        """To any image. If it is one of the queries, it comes first."""
        pile = self.sorting.encoded
        if pile is None:
            self.session.announced.emit(self.sorting.problem or "The queries are not encoded yet.")
            return

        def find() -> Listing:
            queries = pile.queries
            others = computing.find_similar(pile.features, queries, ref).files
            rows = np.concatenate([queries[queries.among([ref])].rows, others.rows])
            return Listing(f"Like {display_name(ref)}", Refs(queries.table, rows))

        self.worker.submit(find, self.show_matches)

    def show_matches(self, matches: Listing) -> None:
        self.matches = matches
        self.matched.emit()

    def update_matches(self, matches: Listing) -> None:
        """The same search has got further. The user stays where they are."""
        self.matches = matches
        self.matches_grew.emit()
