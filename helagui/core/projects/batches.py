"""Batches of queries. One is open at a time, and the others wait with all that was said of them."""

from collections.abc import Iterable

from helagui.core.images.refs import Refs
from helagui.core.projects.folder import ProjectFolder
from helagui.core.projects.state import Keys


class BatchedProject(ProjectFolder):
    @property
    def batches(self) -> list[Refs]:
        """Oldest first. The open one is number `labels.open_batch`."""
        return [self.lists.joined(keys) for keys in self.labels.batches]

    def start_batch(self, refs: Iterable[str] = ()) -> None:
        """Set the queries aside, apart from `refs`, which begin the new batch."""
        labels, refs = self.labels, self.lists.enter(refs)
        batches = list(labels.batches)
        batches[labels.open_batch] = self.lists.removing(labels.queries, refs)
        self._open("Start a new batch", [*batches, self.lists.adding((), refs)], len(batches))

    def open_batch(self, number: int) -> None:
        self._open("Open another batch", list(self.labels.batches), number)

    def _open(self, step: str, batches: list[Keys], number: int) -> None:
        """An empty batch is not kept once it is left."""
        before = tuple(filter(None, batches[:number]))
        after = tuple(filter(None, batches[number + 1 :]))
        self._change(
            step, queries=batches[number], other_batches=before + after, open_batch=len(before)
        )
