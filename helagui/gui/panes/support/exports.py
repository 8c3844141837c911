"""Taking the classifier, the predictions or the images away."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from helagui.core.base.errors import listing
from helagui.core.export.image_folders import sort_into_folders, write_class_folders
from helagui.core.export.image_tables import prediction_table
from helagui.core.images.loading import display_name
from helagui.gui.state import computing
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import TABLES, pick_new_folder, pick_target, reveal

if TYPE_CHECKING:
    from helagui.core.classify.predictions import Predictions


class Exports(QObject):
    def __init__(self, pane: QWidget, sorting: Sorting, notice: Notice) -> None:
        super().__init__(pane)
        self.pane, self.sorting, self.session, self.notice = pane, sorting, sorting.session, notice
        self.worker = notice.follow(Worker(self, "Exporting"))
        self.menu: dict[str, Callable[[], object]] = {
            "Classifier for Python (.safetensors)…": partial(self.classifier, ".safetensors"),
            "Classifier for any language (.onnx)…": partial(self.classifier, ".onnx"),
            "Predictions as a table…": self.table,
            "Queries, copied into folders by class…": self.sorted_queries,
            "Support set, as class folders…": self.support,
        }

    def classifier(self, suffix: str) -> None:
        project, scene = self.session.project, self.sorting.scene
        if scene and (path := pick_target(self.pane, project.folder.name, {suffix: "Classifier"})):
            empty = [name for name, own in project.labels.classes.items() if not own]

            def write() -> str:
                computing.export_classifier(scene.classifier, path, True, scene.queries, apart=True)
                return f" Left out, having no images: {listing(empty)}." if empty else ""

            self._export(write, path)

    def table(self) -> None:
        if (predict := self._predictor()) and (
            path := pick_target(self.pane, "predictions", TABLES)
        ):

            def write() -> str:
                prediction_table(said := predict()).save(path, True)
                return _unread(said.skipped)

            self._export(write, path)

    def sorted_queries(self) -> None:
        if (predict := self._predictor()) and (folder := pick_new_folder(self.pane, "sorted")):

            def write() -> str:
                not_copied = dict(sort_into_folders(said := predict(), folder))
                return _unread(said.skipped | not_copied)

            self._export(write, folder)

    def support(self) -> None:
        support = self.session.project.support
        if folder := pick_new_folder(self.pane, "classes"):
            self._export(lambda: _unread(dict(write_class_folders(support, folder))), folder)

    def _predictor(self) -> "Callable[[], Predictions] | None":
        scene, project = self.sorting.scene, self.session.project.snapshot()
        if not self.sorting.queries:
            self.notice.say("Add some queries first.")
        elif not (scene and self.sorting.is_complete):
            self.notice.say("Not every query has been classified yet.")
        else:
            cut = project.review.doubtful_below
            return lambda: replace(
                computing.predict_project(scene.classifier, project), doubtful_below=cut
            )
        return None

    def _export(self, write: Callable[[], str], path: Path) -> None:
        """`write` returns anything that there is to add."""
        remedies = {"Show its folder": lambda: reveal(path.parent)}
        self.sorting.look_in_sight()
        self.worker.enqueue(write, lambda note: self.notice.say(f"Saved {path}.{note}", remedies))


def _unread(files: Iterable[str]) -> str:
    names = [display_name(file) for file in files]
    return f" Left out, being unreadable: {listing(names, 3)}." if names else ""
