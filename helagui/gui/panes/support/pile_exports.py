"""Taking away what a classifier made of a pile: its predictions, its counts, or its images."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from helagui.core.base.errors import listing
from helagui.core.export.image_folders import sort_into_folders
from helagui.core.export.image_tables import prediction_table
from helagui.core.images.loading import display_name
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import TABLES, pick_new_folder, pick_target, reveal
from helagui.gui.widgets.theme import theme

if TYPE_CHECKING:
    from helagui.core.classify.predictions import Predictions
    from helagui.core.counting import CountedPile


class PileExports(QObject):
    """A subclass says where the figures come from."""

    def __init__(self, pane: QWidget, notice: Notice, title: str) -> None:
        super().__init__(pane)
        self.pane, self.notice, self.title = pane, notice, title
        self.worker = notice.follow(Worker(self, "Exporting"))
        self.menu: dict[str, Callable[[], object]] = {
            "Report of the counts and their evidence (.html)…": self.report,
            "Counts as a table…": self.counts,
            "Predictions as a table…": self.table,
            "Queries, copied into folders by class…": self.sorted_queries,
            "Queries, by class and then by their own folders…": partial(self.sorted_queries, True),
        }

    def report(self) -> None:
        if not self._is_ready():
            return
        count, colours = self._counter(), {n: theme().of_class(n).name() for n in self._classes()}
        if path := pick_target(self.pane, self.title, {".html": "Report"}):
            self._export_counts(
                count, lambda pile: pile.save_report(path, self.title, colours, True), path
            )

    def counts(self) -> None:
        if not self._is_ready():
            return
        count = self._counter()
        if path := pick_target(self.pane, "counts", TABLES):
            self._export_counts(count, lambda pile: pile.table().save(path, True), path)

    def table(self) -> None:
        if not self._is_ready():
            return
        predict, blind = self._predictor(), self._blind()
        if path := pick_target(self.pane, "predictions", TABLES):

            def write() -> str:
                prediction_table(said := predict(), blind=blind).save(path, True)
                return unread(said.skipped)

            self._export(write, path)

    def sorted_queries(self, keep_subfolders: bool = False) -> None:
        if not self._is_ready():
            return
        predict = self._predictor()
        if folder := pick_new_folder(self.pane, "sorted"):

            def write() -> str:
                not_copied = dict(sort_into_folders(said := predict(), folder, keep_subfolders))
                return unread(said.skipped | not_copied)

            self._export(write, folder)

    def _why_not(self) -> str:
        """Empty once there are queries, and all have been classified."""
        raise NotImplementedError

    def _classes(self) -> Iterable[str]:
        raise NotImplementedError

    def _blind(self) -> Collection[str]:
        """The queries whose labels are a blind random sample."""
        raise NotImplementedError

    def _predictor(self) -> "Callable[[], Predictions]":
        raise NotImplementedError

    def _counter(self) -> "Callable[[], CountedPile]":
        raise NotImplementedError

    def _is_ready(self) -> bool:
        if reason := self._why_not():
            self.notice.say(reason)
        return not reason

    def _export_counts(
        self,
        count: "Callable[[], CountedPile]",
        save: "Callable[[CountedPile], object]",
        path: Path,
    ) -> None:
        def write() -> str:
            save(pile := count())
            caveat = "" if pile.total.is_corrected else " The counts are uncorrected."
            return caveat + unread(pile.skipped)

        self._export(write, path)

    def _export(self, write: Callable[[], str], path: Path) -> None:
        """`write` returns any warning that there is to add."""

        def announce(warning: str) -> None:
            show = self.notice.say if warning else self.notice.tell
            show(f"Saved {path}.{warning}", {"Show its folder": lambda: reveal(path.parent)})

        self.worker.enqueue(write, announce)


def unread(files: Iterable[str]) -> str:
    names = [display_name(file) for file in files]
    return f" Left out, being unreadable: {listing(names, 3)}." if names else ""
