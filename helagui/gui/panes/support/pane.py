"""The Support pane: a few images a class on the left, and what they classify on the right."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from helagui.core.base.errors import listing
from helagui.core.classify.predictions import Predictions
from helagui.core.export.image_folders import sort_into_folders, write_class_folders
from helagui.core.export.image_tables import prediction_table
from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.images.loading import display_name
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.support.blind_check import BlindCheck
from helagui.gui.panes.support.class_cards import ClassCards
from helagui.gui.panes.support.health import HealthView
from helagui.gui.panes.support.queries import Queries
from helagui.gui.state import computing
from helagui.gui.state.sorting import Sorting
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import menu_button, on_key
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import TABLES, pick_new_folder, pick_target, reveal


class SupportPane(QWidget):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        self.notice, self.baseline = Notice(), Notice()
        self.classes = ClassCards(sorting)
        self.queries = Queries(sorting)
        self.health = HealthView(sorting)
        self.check = BlindCheck(sorting)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.queries, "Queries")
        self.tabs.addTab(self.health, "Health")
        self.tabs.addTab(self.check, "How good is it?")
        exports: dict[str, Callable[[], object]] = {
            "Classifier for Python (.safetensors)…": partial(
                self.export_classifier, ".safetensors"
            ),
            "Classifier for any language (.onnx)…": partial(self.export_classifier, ".onnx"),
            "Predictions as a table…": self.export_table,
            "Queries, copied into folders by class…": self.export_sorted,
            "Support set, as class folders…": self.export_support,
        }
        self.export = menu_button("Export", exports, symbol="export-variant", role="primary")
        corner = boxed(row(self.export))
        corner.setContentsMargins(0, 0, 0, 6)
        self.tabs.setCornerWidget(corner)
        content = split("support", {self.classes: 320, self.tabs: 580})
        self.setLayout(column(self.baseline, content, self.notice, margin=10, grow=content))
        self.exporter = self.notice.follow(Worker(self, "Exporting"))
        for digit in range(10):  # Also for a selection made in the map beside the pane.
            press = partial(self.press_digit, digit)
            on_key(self, str(digit), press, Qt.ShortcutContext.WindowShortcut)
        sorting.remarked.connect(self.notice.say)
        sorting.changed.connect(self.refresh)
        sorting.examined.connect(self._count_flags)
        self.refresh()

    def refresh(self) -> None:
        self.export.disable_because(
            "" if self.sorting.scene else self.sorting.waiting_for or "Classifying…"
        )
        weak = self.session.project.choices.encoder == "pixels"
        if weak == self.baseline.isHidden():
            use = {"Use DINOv2": lambda: self.session.choose(encoder=DEFAULT_ENCODER)}
            self.baseline.say(
                "Raw pixels need no download, but they are only a baseline." * weak, use
            )

    def press_digit(self, digit: int) -> None:
        names = [NONE_OF_THESE, *self.session.project.labels.classes]
        if digit >= len(names):
            return
        if self.check.isVisible():
            self.check.answer(names[digit])
        else:
            self.queries.label({names[digit]: list(self.session.selection.refs)})

    def export_classifier(self, suffix: str) -> None:
        project, scene = self.session.project, self.sorting.scene
        if not scene or not (
            path := pick_target(self, project.folder.name, {suffix: "Classifier"})
        ):
            return

        def write() -> None:
            queries = scene.predictions.files
            computing.export_classifier(scene.classifier, path, True, queries, apart=True)

        empty = [name for name, own in project.labels.classes.items() if not own]
        self._export(write, path, f" Left out, having no images: {listing(empty)}." * bool(empty))

    def export_table(self) -> None:
        if (said := self._all_queries()) and (path := pick_target(self, "predictions", TABLES)):
            self._export(lambda: prediction_table(said).save(path, True), path, _unread(said))

    def export_sorted(self) -> None:
        if (said := self._all_queries()) and (folder := pick_new_folder(self, "sorted")):
            self._export(lambda: sort_into_folders(said, folder), folder, _unread(said))

    def export_support(self) -> None:
        support = self.session.project.support
        if folder := pick_new_folder(self, "classes"):
            self._export(lambda: write_class_folders(support, folder), folder)

    def _all_queries(self) -> Predictions | None:
        """With those that the user has labelled, as they labelled them."""
        scene, given = self.sorting.scene, self.session.project.labelled_queries
        if scene and scene.complete and (scene.predictions.files or given):
            return scene.predictions.overruled(given)
        self.notice.say(
            "Not every query has been classified yet."
            if self.sorting.queries
            else "Add some queries first."
        )
        return None

    def _export(self, write: Callable[[], object], path: Path, note: str = "") -> None:
        remedies = {"Show its folder": lambda: reveal(path.parent)}
        self.exporter.enqueue(write, lambda _: self.notice.say(f"Saved {path}.{note}", remedies))

    def _count_flags(self) -> None:
        if health := self.sorting.health:
            self.tabs.setTabText(1, f"Health ({len(health.flags)})" if health.flags else "Health")


def _unread(said: Predictions) -> str:
    names = [display_name(file) for file in said.skipped]
    return f" Left out, being unreadable: {listing(names, 3)}." if names else ""
