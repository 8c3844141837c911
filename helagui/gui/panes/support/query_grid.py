"""The queries' grid: which of them it lists, and where the highlight goes as they are labelled."""

from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtWidgets import QListView

from helagui.core.classify.predictions import Given
from helagui.gui.panes.support.query_views import (
    ALL,
    EMPTY_LIST,
    NEXT,
    UNSCORED_VIEWS,
    View,
    in_view,
    query_mark,
)
from helagui.gui.state.browsing import Browsing
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.tiles import Mark

STRIP_SIDE = 52
TOO_EARLY = "The queries are being classified…"


class QueryGrid(Grid):
    """A list stays as it is while the user works through it, whatever the predictions do."""

    def __init__(self, browsing: Browsing) -> None:
        sorting, session = browsing.sorting, browsing.session
        super().__init__(session.selection, session.thumbnails, "Queries", captions=True)
        self.browsing, self.sorting, self.session = browsing, sorting, session
        self.mark = self._mark
        self.is_outdated = False
        """Whether the list would be another one if it were filled afresh."""
        self.page_is_done = False
        """Whether it waits to choose the next ones to label."""
        self._view: View = ALL
        self._listed = browsing.queries
        session.undone.connect(self._go_back)
        session.labels_changed.connect(self.fit_tiles)
        self.fit_tiles()

    def set_strip(self, is_strip: bool) -> None:
        """As a strip, it is one row of small images, of which one is highlighted."""
        modes = QListView.SelectionMode
        self.setSelectionMode(modes.SingleSelection if is_strip else modes.ExtendedSelection)
        self.most_rows = 1 if is_strip else 0
        self.fit_tiles()

    def fit_tiles(self) -> None:
        """To the size that the user chose, with room for the longest class name."""
        project = self.session.project
        if self.most_rows:
            self.set_side(STRIP_SIDE, lines=0)
        else:
            side = project.review.thumbnail
            self.set_side(side, self.lines_for(project.labels.classes, side))

    def fill(self, view: View, afresh: bool = False) -> None:
        sorting, queries = self.sorting, self.browsing.queries
        afresh, self._view = afresh or view != self._view, view
        turns_page = self.page_is_done and sorting.is_complete and not sorting.importing.worker.busy
        is_in_use = self.current_row is not None or self.page_is_done
        wanted = self._wanted(afresh)
        is_held = view != ALL and is_in_use and not (afresh or turns_page)
        shown = self._still_listed() if is_held or wanted is None else wanted
        self.is_outdated = view != NEXT and wanted is not None and shown != wanted
        self._listed = queries
        is_early = sorting.has_classes and not (sorting.is_complete or sorting.problem)
        self.when_empty = TOO_EARLY if is_early else EMPTY_LIST
        self.show_images(shown)
        if self.selection.origin is self and self.isVisible():
            self.publish_highlighted()
        if turns_page or afresh:
            self.page_is_done = False
        if turns_page and shown and self.isVisible():
            self.select_row(0)

    def publish_highlighted(self) -> None:
        """So that no key acts on what is out of sight."""
        if (highlighted := self.selected()) != self.selection.refs:
            self.selection.select(highlighted, self)

    def move_past(self, labelled: Iterable[str]) -> None:
        """At once, so that the next key can only mean the next image."""
        if set(self.selection.refs).isdisjoint(labelled):
            return  # The user has gone on to something else already.
        if self.current_row is not None and self.isVisible():
            self.go_on_from(1 + max(self.refs.index(ref) for ref in self.selected()))
        else:
            self.selection.clear()

    def go_on_from(self, start: int) -> None:
        """Highlight the first image from that row on that has no label, or else nothing."""
        for row in range(start, len(self.refs)):
            if self.refs[row] not in self.sorting.given:
                self.select_row(row)
                return
        self.page_is_done = self._view == NEXT and bool(self.refs)
        self.selection.clear()

    def step(self, rows: int) -> None:
        if self.refs:
            row = self.currentIndex().row() + (0 if self.current_row is None else rows)
            self.select_row(min(max(row, 0), len(self.refs) - 1))

    def _wanted(self, afresh: bool) -> Sequence[str] | None:
        """What the view holds now, or None for the moment that it takes to score the queries."""
        sorting = self.sorting
        is_scored = sorting.ranked is not None and (
            sorting.is_complete or not self.refs or sorting.is_encoding
        )
        if afresh or is_scored or self._view in UNSCORED_VIEWS:
            return in_view(self.browsing, self._view)
        return None

    def _still_listed(self) -> Sequence[str]:
        queries = self.browsing.queries
        if queries == self._listed:
            return self.refs
        shown = queries.table.find(self.refs)
        return shown[shown.among(queries)]

    def _go_back(self, before: Mapping[str, Given]) -> None:
        """To the image or the page whose labels were undone, so that the next key mends that."""
        now, queries = self.session.project.given, self.browsing.queries
        undone = [ref for ref in before if before[ref] != now.get(ref) and ref in queries]
        if not (undone and self.isVisible()):
            return
        if self._view == NEXT and (turned := [ref for ref in undone if ref not in self.refs]):
            self.show_images([*turned, *self.refs])
        if rows := [self.refs.index(ref) for ref in undone if ref in self.refs]:
            self.page_is_done = False
            self.select_row(min(rows))

    def _mark(self, ref: str) -> Mark:
        self.sorting.in_sight.append(ref)
        return query_mark(self.sorting, ref)
