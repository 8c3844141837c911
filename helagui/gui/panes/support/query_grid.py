"""The queries' grid: which of them it lists, and where the highlight goes as they are labelled."""

from collections.abc import Iterable, Mapping, Sequence

from helagui.core.classify.predictions import Given
from helagui.gui.panes.support.query_views import ALL, NEXT, View, in_view, query_mark
from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.tiles import Mark


class QueryGrid(Grid):
    """A list stays as it is while the user works through it, whatever the predictions do."""

    def __init__(self, sorting: Sorting) -> None:
        session = sorting.session
        super().__init__(session.selection, session.thumbnails, "Queries", 104, captions=True)
        self.sorting, self.session, self.mark = sorting, session, self._mark
        self.is_outdated = False
        """Whether the list would be another one if it were filled afresh."""
        self._view: View = ALL
        self._listed = sorting.queries
        self._page_is_done = False
        session.undone.connect(self._go_back)

    def fill(self, view: View, afresh: bool = False) -> None:
        sorting, self._view = self.sorting, view
        turns_page = (
            self._page_is_done and sorting.is_complete and not sorting.importing.worker.busy
        )
        is_in_use = self.current_row is not None or self._page_is_done
        wanted = self._wanted(afresh)
        is_held = view != ALL and is_in_use and not (afresh or turns_page)
        shown = self._still_listed() if is_held or wanted is None else wanted
        self.is_outdated = view != NEXT and wanted is not None and shown != wanted
        self._listed = sorting.queries
        self.show_images(shown)
        if self.selection.origin is self and self.isVisible():
            self.publish_highlighted()
        if turns_page or afresh:
            self._page_is_done = False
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
            after = 1 + max(self.refs.index(ref) for ref in self.selected())
            for row in range(after, len(self.refs)):
                if self.refs[row] not in self.sorting.given:
                    self.select_row(row)
                    return
            self._page_is_done = self._view == NEXT
        self.selection.clear()

    def _wanted(self, afresh: bool) -> Sequence[str] | None:
        """What the view holds now, or None for the moment that it takes to score the queries."""
        sorting = self.sorting
        if self._view == ALL:
            return sorting.queries
        if sorting.ranked is None:
            return [] if afresh else None
        if sorting.is_complete or afresh or not self.refs or sorting.is_encoding:
            return in_view(sorting.ranked, self._view, sorting.unreadable)
        return None

    def _still_listed(self) -> Sequence[str]:
        queries = self.sorting.queries
        if queries == self._listed:
            return self.refs
        shown = queries.table.find(self.refs)
        return shown[shown.among(queries)]

    def _go_back(self, before: Mapping[str, Given]) -> None:
        """To the image whose label was undone, so that the next key puts that right."""
        now, refs = self.session.project.given, self.refs
        rows = [refs.index(ref) for ref in before if before[ref] != now.get(ref) and ref in refs]
        if len(rows) == 1 and self.isVisible():
            self._page_is_done = False
            self.select_row(rows[0])

    def _mark(self, ref: str) -> Mark:
        sorting, project = self.sorting, self.session.project
        sorting.in_sight.append(ref)
        mark = query_mark(sorting.ranked, sorting.given, sorting.unreadable, ref)
        if ref in sorting.given and project.stored(ref) in project.labels.answers:
            return mark._replace(figure="blind", note="Your answer in the blind check")
        return mark
