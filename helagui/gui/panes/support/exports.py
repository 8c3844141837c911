"""Taking a project's classifier, examples, predictions or counts away."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from helagui.core.base.errors import listing
from helagui.core.export.image_folders import write_class_folders
from helagui.core.projects.blind_sample import blind_sample
from helagui.gui.panes.support.pile_exports import PileExports, unread
from helagui.gui.state import computing
from helagui.gui.state.counting import Counting
from helagui.gui.widgets.basics import plain_tooltip
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import pick_new_folder, pick_target

if TYPE_CHECKING:
    from helagui.core.classify.predictions import Predictions
    from helagui.core.counting import CountedPile

CLASSIFIERS = {
    ".safetensors": "Classifier for helagui and Python (.safetensors)…",
    ".onnx": "Classifier for any language (.onnx)…",
}


class Exports(PileExports):
    def __init__(self, pane: QWidget, counting: Counting, notice: Notice) -> None:
        super().__init__(pane, notice, counting.session.project.folder.name)
        self.counting, self.sorting, self.session = counting, counting.sorting, counting.session
        self.menu = {
            **{title: partial(self.classifier, suffix) for suffix, title in CLASSIFIERS.items()},
            **self.menu,
            "Support set, as class folders…": self.support,
        }

    def show_refusals(self, menu: QMenu) -> None:
        """Disables the entries for a classifier that cannot be exported, and says why."""
        scene = self.sorting.scene
        reason = scene.classifier.why_no_export if scene else ""
        menu.setToolTipsVisible(bool(reason))
        for action, title in zip(menu.actions(), CLASSIFIERS.values(), strict=False):
            action.setEnabled(not reason)
            action.setText(f"{title.removesuffix('…')}: not with this head" if reason else title)
            action.setToolTip(plain_tooltip(reason))

    def classifier(self, suffix: str) -> None:
        project, scene = self.session.project, self.sorting.scene
        if scene and (path := pick_target(self.pane, self.title, {suffix: "Classifier"})):
            empty = [name for name, own in project.labels.classes.items() if not own]

            def write() -> str:
                computing.export_classifier(scene.classifier, path, True, scene.queries, apart=True)
                return f" Left out, having no images: {listing(empty)}." if empty else ""

            self._export(write, path)

    def support(self) -> None:
        support = self.session.project.support
        if folder := pick_new_folder(self.pane, "classes"):
            self._export(lambda: unread(dict(write_class_folders(support, folder))), folder)

    def _why_not(self) -> str:
        if not self.sorting.queries:
            return "Add some queries first."
        return "" if self.sorting.is_complete else "Not every query has been classified yet."

    def _classes(self) -> Iterable[str]:
        return self.session.project.labels.classes

    def _blind(self) -> Collection[str]:
        sorting = self.sorting
        return blind_sample(self.session.project, sorting.given, sorting.unreadable).answers

    def _predictor(self) -> "Callable[[], Predictions]":
        scene, project = self.sorting.scene, self.session.project.snapshot()
        assert scene
        return lambda: computing.predict_project(scene.classifier, project)

    def _counter(self) -> "Callable[[], CountedPile]":
        scene, project = self.sorting.scene, self.session.project.snapshot()
        assert scene
        least = self.counting.least_answers
        return lambda: computing.count_afresh(scene.classifier, project, least)

    def _export(self, write: Callable[[], str], path: Path) -> None:
        self.sorting.look_in_sight()
        super()._export(write, path)
