"""The Support pane: a few images a class on the left, and what they classify on the right."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabWidget, QWidget

from helagui.core.export.image_folders import sort_into_folders, write_class_folders
from helagui.core.export.image_tables import prediction_table
from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.class_cards import ClassCards
from helagui.gui.panes.health import HealthView
from helagui.gui.panes.queries import Queries
from helagui.gui.panes.spot_check import SpotCheck
from helagui.gui.sorting import Sorting
from helagui.gui.tasks import Worker
from helagui.gui.widgets.basics import menu_button, on_key
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice
from helagui.gui.widgets.pickers import TABLES, pick_new_folder, pick_target

if TYPE_CHECKING:
    from helagui.core.classify.scene import Scene


class SupportPane(QWidget):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        self.notice, self.baseline = Notice(), Notice()
        self.classes = ClassCards(sorting)
        self.queries = Queries(sorting)
        self.health = HealthView(sorting)
        self.check = SpotCheck(sorting)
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
        self.setLayout(column(self.baseline, self.notice, content, margin=10, grow=content))
        self.exporter = self.notice.follow(Worker(self, "Exporting"))
        for digit in range(10):
            on_key(self, str(digit), partial(self.press_digit, digit))
        sorting.remarked.connect(self.notice.say)
        sorting.changed.connect(self.refresh)
        sorting.examined.connect(self._count_flags)
        self.refresh()

    def refresh(self) -> None:
        self.export.allow("" if self.sorting.scene else self.sorting.waiting_for or "Classifying…")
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
        elif digit:
            self.queries.label({names[digit]: self.session.selection})

    def export_classifier(self, suffix: str) -> None:
        def write(scene: "Scene", path: Path) -> None:
            from helagui.gui import computing

            computing.export_classifier(scene.classifier, path, True, scene.predictions.files)

        self._export(
            write, pick_target(self, self.session.project.folder.name, {suffix: "Classifier"})
        )

    def export_table(self) -> None:
        if self._all_classified():
            path = pick_target(self, "predictions", TABLES)
            self._export(
                lambda scene, path: prediction_table(scene.predictions).save(path, True), path
            )

    def export_sorted(self) -> None:
        if self._all_classified():
            folder = pick_new_folder(self, "sorted")
            self._export(lambda scene, path: sort_into_folders(scene.predictions, path), folder)

    def export_support(self) -> None:
        support = self.session.project.support
        self._export(
            lambda _, path: write_class_folders(support, path), pick_new_folder(self, "classes")
        )

    def _all_classified(self) -> bool:
        scene = self.sorting.scene
        ready = bool(scene and scene.complete and scene.predictions.files)
        self.notice.say(
            "" if ready else "Add some queries, and wait until they are all classified."
        )
        return ready

    def _export(self, write: Callable[["Scene", Path], object], path: Path | None) -> None:
        if path and (scene := self.sorting.scene):
            self.exporter.enqueue(
                lambda: write(scene, path), lambda _: self.session.said.emit(f"Saved {path}.")
            )

    def _count_flags(self) -> None:
        if health := self.sorting.health:
            self.tabs.setTabText(1, f"Health ({len(health.flags)})" if health.flags else "Health")
