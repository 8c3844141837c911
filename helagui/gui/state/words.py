"""Searching the queries by words. It has an encoder of its own, whichever one classifies."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from helagui.core.features.names import WORDS_ENCODER, pending_download
from helagui.core.features.weights import HubFile
from helagui.core.images.refs import Refs
from helagui.core.projects.contents import Contents
from helagui.gui.state import computing
from helagui.gui.state.browsing import Browsing, Listing
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.words import WordSearch

UPDATE_SECONDS = 4


class Words(QObject):
    download_wanted = Signal(object, object)
    """Carries a `HubFile`, and a function to call if the user agrees to download it."""

    def __init__(self, browsing: Browsing) -> None:
        super().__init__(browsing)
        self.browsing, self.sorting, self.session = browsing, browsing.sorting, browsing.session
        self.worker = Worker(self, "Searching by words")
        self._asker = Worker(self, torch=False)
        self._finder: WordSearch | None = None
        self._made_for: object = None
        self._suspects: list[Sequence[str]] = []
        self._shown: Listing | None = None
        self.sorting.importing.files_suspected.connect(self._suspect)

    def when_allowed(self, go_on: Callable[[], object]) -> None:
        """Nothing is downloaded unasked."""

        def ask_if_need_be(file: HubFile | None) -> None:
            if file:
                self.download_wanted.emit(file, go_on)
            else:
                go_on()

        if self.sorting.queries:
            self._asker.submit(lambda: pending_download(WORDS_ENCODER), ask_if_need_be)
        else:
            self.session.announced.emit("Words are looked for among the queries. Add some.")

    def search(self, words: str) -> None:
        self.when_allowed(lambda: self._search(words))

    def finder(self, project: Contents) -> "WordSearch":
        """Only for work on `worker`, which is the one thread that fills it."""
        queries, options = project.listed_queries, project.choices.images
        made_for = (options, project.labels.open_batch)
        if self._finder is None or made_for != self._made_for:
            encoder = computing.load_encoder(WORDS_ENCODER).prepared_for(queries, options)
            self._finder, self._made_for = computing.WordSearch(encoder, queries.table), made_for
        while self._suspects:
            self._finder.features.forget_changed(queries.table.find(self._suspects[0]))
            del self._suspects[0]
        return self._finder

    def _suspect(self, refs: Sequence[str]) -> None:
        self._suspects.append(refs)

    def _search(self, words: str) -> None:
        project, in_folder = self.session.project.snapshot(), self.browsing.queries

        def search() -> Iterator[Listing]:
            computing.require_words(words)
            finder, queries = self.finder(project), project.listed_queries

            def best(title: str) -> Listing:
                return Listing(title, finder.search(words, queries).files)

            due = time.monotonic() + UPDATE_SECONDS
            for _ in _encode(finder, in_folder, queries):
                if time.monotonic() > due:
                    yield best(f"“{words}”, of {finder.features.has(queries).sum():,} so far")
                    due = time.monotonic() + UPDATE_SECONDS
            yield best(f"“{words}”")

        self._shown = None
        self.worker.submit(search, self._show)

    def _show(self, matches: Listing) -> None:
        if self._shown is None:
            self.browsing.show_matches(matches)
        elif self.browsing.matches is self._shown:
            self.browsing.update_matches(matches)
        self._shown = matches


def _encode(finder: "WordSearch", first: Refs, queries: Refs) -> Iterator[Refs]:
    yield from finder.features.encode(first)
    yield from finder.features.encode(queries)
