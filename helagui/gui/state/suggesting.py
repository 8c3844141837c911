"""Groups of like queries, to suggest as classes."""

from PySide6.QtCore import QObject, Signal

from helagui.core.images.refs import Refs
from helagui.gui.state import computing
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker


class Group:
    def __init__(self, refs: Refs, typical: int) -> None:
        self.refs, self._typical = refs, typical
        """The best examples first."""

    @property
    def examples(self) -> list[str]:
        """Those that naming it makes examples of."""
        return list(self.refs[: self._typical])


class Suggesting(QObject):
    changed = Signal()

    def __init__(self, sorting: Sorting) -> None:
        super().__init__(sorting)
        self.sorting, self.session = sorting, sorting.session
        self.groups: list[Group] = []
        self.why_none = ""
        self.only_unknown = False
        self._count: int | None = None
        self._is_waiting = False
        self.worker = Worker(self, "Finding groups")
        self.worker.failed.connect(lambda message, _: self._show([], message))
        self.worker.stopped.connect(lambda: self._show([], "That was cancelled."))
        sorting.changed.connect(self._find_when_ready)

    @property
    def classes(self) -> list[str]:
        return list(self.session.project.labels.classes)

    def suggest(self, only_unknown: bool, count: int | None = None) -> None:
        self.stop()
        self.only_unknown, self._count, self._is_waiting = only_unknown, count, True
        self._find_when_ready()

    def stop(self) -> None:
        self._is_waiting = False
        self.worker.cancel()

    def name_of(self, group: Group) -> str:
        """As the project has it, so that it follows an undo or a change of name."""
        return next(filter(None, map(self.sorting.given.get, group.examples)), "")

    def name(self, group: Group, name: str) -> None:
        """The name of a class that there is already merges the group into that."""
        before, refs = self.name_of(group), group.examples
        classes = self.session.project.labels.classes
        if name == before:
            return
        if before and len(classes[before]) <= len(refs) == self._labelled_as(before, refs):
            self.session.edit(lambda project: project.rename(before, name))
        else:
            self.sorting.importing.label({name: refs}, self.sorting.hashes(refs))

    def _labelled_as(self, name: str, refs: list[str]) -> int:
        return sum(self.sorting.given.get(ref) == name for ref in refs)

    def _find_when_ready(self) -> None:
        if not self._is_waiting:
            return
        sorting, pile = self.sorting, self.sorting.encoded
        if reason := self._why_wait():
            self._show([], reason)
            return
        assert pile
        # One that is in none of the classes may start a new one, unless it measures the accuracy.
        labelled = [ref for ref, name in sorting.given.items() if name]
        refs = sorting.ranked.unknown() if self.only_unknown and sorting.ranked else pile.queries
        refs, count = refs.without([*labelled, *self.session.project.answers]), self._count
        why_none = "No query is unknown." if self.only_unknown else "No query is left to group."

        def find() -> list[Group]:
            clusters = computing.find_clusters(pile.features, refs, count)
            return [Group(cluster, computing.TYPICAL) for cluster in clusters]

        self._is_waiting = False
        self._show([], "Finding groups…")
        self.worker.submit(find, lambda groups: self._show(groups, why_none))

    def _why_wait(self) -> str:
        sorting = self.sorting
        if not sorting.queries:
            return "Add some queries first. Classes are suggested among them."
        if reason := sorting.problem or self.session.awaiting_encoder:
            return reason
        if self.only_unknown and not sorting.is_complete:
            return sorting.waiting_for or "Waiting for the queries to be classified…"
        is_encoded = sorting.encoded and sorting.encoded.complete
        return "" if is_encoded else "Waiting for the queries to be encoded…"

    def _show(self, groups: list[Group], why_none: str) -> None:
        self.groups, self.why_none = groups, "" if groups else why_none
        self.changed.emit()
