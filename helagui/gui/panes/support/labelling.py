"""What the user can say of the queries that are highlighted, or in sight."""

from collections.abc import Mapping, Sequence

from helagui.core.classify.predictions import Given
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.support.query_grid import QueryGrid
from helagui.gui.state.stand_ins import StandIns


class Labelling:
    def __init__(self, grid: QueryGrid, stand_ins: StandIns) -> None:
        self.stand_ins = stand_ins
        self.grid, self.sorting, self.session = grid, grid.sorting, grid.session
        self.importing = self.sorting.importing

    def label(self, classes: Mapping[str, Sequence[str]]) -> None:
        self.grid.move_past(ref for refs in classes.values() for ref in refs)
        if rejected := classes.get(NONE_OF_THESE):
            self.importing.in_turn(
                lambda: self.session.edit(lambda project: project.reject(rejected))
            )
        if named := {name: list(refs) for name, refs in classes.items() if name and refs}:
            seen = self.sorting.hashes(ref for refs in named.values() for ref in refs)
            self.importing.label(named, seen)

    def accept_selected(self) -> None:
        """An unknown image is accepted as unknown."""
        classes, refs = dict[str, list[str]](), self.grid.selected()
        by_name = {ref: name for ref in refs if (name := self.stand_ins.guess(ref))}
        for ref, name in (self._guesses(refs) | by_name).items():
            classes.setdefault(name, []).append(ref)
        if classes:
            self.label(classes)

    def confirm_page(self) -> None:
        """Pass the predictions that are wholly in sight, and turn to the next page."""
        grid, sorting = self.grid, self.sorting
        if not (page := grid.page()):
            return
        refs = [ref for ref in grid.refs[page.start : page.stop] if ref not in sorting.unreadable]
        guesses, hashes = self._guesses(refs), sorting.hashes(refs)
        free = [ref for ref in refs if ref not in sorting.given]
        if any(map(self.stand_ins.guess, free)):
            self.session.announced.emit("Some are only guessed from a name. Accept a few first.")
            return
        if any(ref not in guesses or grid.thumbnails.get(ref) is None for ref in free):
            self.session.announced.emit("Some images on this page are not shown or classified yet.")
            return
        grid.go_on_from(page.stop)
        grid.scroll_row_to_top(page.stop if grid.current_row is None else grid.current_row)
        seen = {ref: Given(name, hashes[ref]) for ref, name in guesses.items()}
        self.importing.in_turn(lambda: self._confirm(seen))

    def remove_selected(self) -> None:
        refs, project = self.grid.selected(), self.session.project
        answered = sum(ref in refs for ref in project.answers)
        if self.session.edit(lambda project: project.remove_queries(refs)):
            self.session.selection.clear()
            words = f"Removed {len(refs):,} from the queries. Their files are untouched."
            if answered:
                words += f" Your blind answers to {answered} of them are kept."
            self.session.announced.emit(words)

    def _confirm(self, seen: dict[str, Given]) -> None:
        before = len(self.session.project.labels.confirmed)
        if self.session.edit(lambda project: project.confirm(seen)):
            count = len(self.session.project.labels.confirmed) - before
            self.session.announced.emit(f"Confirmed {count:,}. Ctrl+Z takes that back.")

    def _guesses(self, refs: Sequence[str]) -> dict[str, str]:
        """For those that have no label yet."""
        ranked, given = self.sorting.ranked, self.sorting.given
        return ranked.guesses(ref for ref in refs if ref not in given) if ranked else {}
