"""Taking queries in: adding to the open batch, starting another, and going back to an earlier."""

import os

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from helagui.core.images.refs import Refs
from helagui.gui.state.dropped import Dropped
from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.basics import ChoiceBox
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import pick_files, pick_folder


class Intake(QObject):
    def __init__(self, pane: QWidget, sorting: Sorting) -> None:
        super().__init__(pane)
        self.pane, self.sorting, self.session = pane, sorting, sorting.session
        self.importing = sorting.importing
        self.sources = {"Add a folder…": self.add_folder, "Add images…": self.add_files}
        self.menu = self.sources | {"Paste": self.paste, "A new batch…\tCtrl+B": self.new_batch}
        self.offer = Notice()
        self.batch = ChoiceBox("The batch of queries", {}, self._open_batch)
        self.batch.setMaximumWidth(190)
        self.batch.view().setMinimumWidth(280)
        self.batch.hide()
        self._batches: object = None
        self.session.labels_changed.connect(self._list_batches)
        self._list_batches()

    def take(self, dropped: Dropped) -> None:
        """They join the open batch, with the offer of one of their own."""
        before: list[Refs] = []
        self.importing.in_turn(lambda: before.append(self.sorting.queries))
        self.importing.add_queries(dropped)
        self.importing.in_turn(lambda: self._offer_batch(before[0]))

    def paste(self) -> None:
        if dropped := Dropped.pasted():
            self.importing.add_queries(dropped)

    def add_files(self) -> None:
        if files := pick_files(self.pane, "Images to classify"):
            self.take(Dropped(files))

    def add_folder(self) -> None:
        if folder := pick_folder(self.pane, "A folder of images to classify"):
            self.take(Dropped([str(folder)]))

    def new_batch(self) -> None:
        if folder := pick_folder(self.pane, "The folder of the new batch"):
            self.importing.in_turn(lambda: self.session.edit(lambda project: project.start_batch()))
            self.importing.add_queries(Dropped([str(folder)]))

    def _offer_batch(self, before: Refs) -> None:
        new = self.sorting.queries.without(before)
        if before and len(new) > 1:
            self.offer.tell(
                f"These {len(new):,} have joined the {len(before):,} that were here.",
                {"Make them a new batch": lambda: self._set_apart(new)},
            )

    def _set_apart(self, refs: Refs) -> None:
        self.session.edit(lambda project: project.start_batch(refs))

    def _open_batch(self, number: int) -> None:
        self.importing.in_turn(lambda: self.session.edit(lambda p: p.open_batch(number)))

    def _list_batches(self) -> None:
        project = self.session.project
        labels = project.labels
        if self._batches == (batches := (labels.batches, labels.open_batch)):
            return
        self._batches = batches
        self.offer.say()
        self.batch.setVisible(bool(labels.other_batches))
        titles = {}
        for number, refs in enumerate(project.batches if labels.other_batches else []):
            name = os.path.basename(project.lists.folders.holding(refs))
            titles[number] = f"Batch {number + 1}: {name or 'images'} ({len(refs):,})"
        self.batch.offer(titles)
        self.batch.show_key(labels.open_batch)
