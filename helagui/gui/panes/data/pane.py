"""The Data pane: classes and their splits, every image, episodes, and what could not be read."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QTabWidget, QWidget

from helagui.core.data.dataset import SPLITS, Dataset
from helagui.core.data.layouts.table_files import TABLE_SUFFIXES
from helagui.core.data.sources import DataNotFound
from helagui.core.export.sheets import Cell, Sheet
from helagui.core.images.image_options import ImageOptions
from helagui.gui.panes.common.episode_browser import EpisodeBrowser
from helagui.gui.panes.common.protocol_controls import SPLIT_TITLES
from helagui.gui.panes.data.given_split import GivenSplit
from helagui.gui.panes.data.split_map import SplitMap
from helagui.gui.state.episodes import EpisodeState
from helagui.gui.state.session import Session, unclear_table
from helagui.gui.widgets.basics import Button, NumberBox, label, menu_button, slider
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice, Placeholder
from helagui.gui.widgets.pickers import pick_file, pick_folder
from helagui.gui.widgets.tables import SheetView
from helagui.gui.widgets.tiles import Mark

MOST_REMARKS = 5000


class DataPane(QWidget):
    def __init__(self, session: Session, episodes: EpisodeState) -> None:
        super().__init__()
        self.session = session
        self._shown: list[str] = []
        self._labels: dict[str, str] = {}
        self.title = label(role="heading")
        self.summary = label(role="muted", wrap=True)
        self.search = QLineEdit(placeholderText="Find a class", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a class")
        self.search.textChanged.connect(self._list_classes)
        self.classes = SheetView("Classes", self._show_images)
        moves = {SPLIT_TITLES[s]: lambda s=s: self.move_classes(s) for s in SPLITS}
        self.mover = menu_button(
            "Move to",
            moves,
            symbol="swap-horizontal",
            hint="Put the selected classes in another split",
        )
        self.seed = NumberBox("Divide the classes afresh with this seed", -1, 9999, self._reseed)
        self.seed.setPrefix("Split seed ")
        side = column(
            self.title,
            self.summary,
            self.search,
            self.classes,
            row(self.mover, self.seed),
            grow=self.classes,
        )

        self.grid = Grid(
            session.selection,
            session.thumbnails,
            "Images",
            mark=lambda ref: Mark(self._labels.get(ref, "")),
        )
        self.count = label(role="muted")
        zoom = slider("Thumbnail size", 32, 176, self.grid.side, self.grid.set_side)
        zoom.setFixedWidth(110)
        self.to_support = Button(
            "Add to Support",
            self._to_support,
            "tray-arrow-down",
            hint="Add the selected images to the support set, under their classes. You can also "
            "drag them onto Support.",
        )
        classify = Button(
            "Classify",
            lambda: session.queries_offered.emit(self.grid.selected() or self.grid.refs),
            "image-search-outline",
            hint="Forget the folders' names, and add the selected images (or all) to the queries",
        )
        self.browser = EpisodeBrowser(episodes)
        self.remarks = SheetView("Files that were skipped or need a look")
        self.tabs = QTabWidget()
        self.tabs.addTab(
            boxed(column(self.grid, row(self.count, None, classify, self.to_support, zoom))),
            "Images",
        )
        self.tabs.addTab(self.browser, "Episodes")
        self.tabs.addTab(self.remarks, "Problems")
        self.given_split = GivenSplit(session)
        self.tabs.addTab(self.given_split, "Given test images")
        self.tabs.setTabVisible(3, False)
        self.split_map = SplitMap(episodes)
        self.tabs.addTab(self.split_map, "Map")
        self.notice = Notice()
        self.placeholder = Placeholder(
            split("data", {boxed(side): 270, self.tabs: 630}), "image-multiple-outline"
        )
        self.setLayout(column(self.notice, self.placeholder, margin=10, grow=self.placeholder))

        session.data_changed.connect(self.refresh)
        session.data_worker.failed.connect(self._failed)
        session.data_worker.stopped.connect(lambda: self._failed("Opening was cancelled.", None))
        self.refresh()

    def refresh(self) -> None:
        dataset, source = self.session.dataset, self.session.project.choices.data
        self.notice.say()
        if dataset and dataset.nesting:
            doubt = f"The folders hold folders: {dataset.nesting.doubt}."
            self.notice.say(doubt, {"Choose…": self.session.ask_depth})
        self.tabs.setTabVisible(3, bool(dataset and dataset.has_test_images))
        if source is None:
            self.placeholder.say(
                "Open a data set to train on, or to measure a method with.",
                self.session.data_remedies,
            )
            return
        self.placeholder.say("" if dataset or self.session.glimpse else f"Opening {source.title}…")
        for control in (self.search, self.mover, self.seed, self.to_support):
            control.setEnabled(dataset is not None)
        if dataset is None:
            self._show_glimpse(source.title)
            return
        sizes = " / ".join(str(len(dataset.classes(part))) for part in SPLITS)
        self.title.setText(dataset.name)
        self.summary.setText(
            f"{len(dataset.items):,} images in {len(dataset.members):,} classes\n{sizes} train / "
            "validation / test"
        )
        changed = source.split_seed is not None or source.moved
        offers_usual = bool(dataset.given_splits or changed)
        self.seed.setMinimum(-1 if offers_usual else 0)
        self.seed.setSpecialValueText("Usual split" if offers_usual else "")
        self.seed.show_value(
            self.seed.minimum() if source.split_seed is None else source.split_seed
        )
        remarks: list[list[Cell]] = [["Skipped", why, file] for file, why in dataset.skipped]
        remarks += [["Note", why, file] for file, why in dataset.warnings]
        self.remarks.show_sheet(Sheet(["", "reason", "file"], remarks[:MOST_REMARKS]))
        self.tabs.setTabText(2, f"Problems ({len(remarks):,})")
        self.tabs.setTabVisible(2, bool(remarks))
        self._labels = dataset.labels
        self._list_classes()

    def move_classes(self, part: str) -> None:
        if source := self.session.project.choices.data:
            self.session.choose(
                data=source.but(moved=source.moved | dict.fromkeys(self._chosen(), part))
            )

    def relink(self) -> None:
        if source := self.session.project.choices.data:
            question, suffix = f"Where is {source.title} now?", Path(source.root).suffix.lower()
            is_file = suffix in (".zip", *TABLE_SUFFIXES)
            place = (
                pick_file(self, question, f"*{suffix}") if is_file else pick_folder(self, question)
            )
            if place:
                self.session.choose(data=source.but(root=str(place)))

    def _show_glimpse(self, title: str) -> None:
        self._shown, self._labels = [], {}
        self.title.setText(title)
        self.summary.setText("Looking for the rest of its images…")
        self.count.clear()
        self.classes.show_sheet(Sheet([], []))
        self.tabs.setTabVisible(2, False)
        self.grid.show_images(self.session.glimpse)

    def _failed(self, message: str, error: Exception | None) -> None:
        remedies: dict[str, Callable[[], object]] = {
            "Try again": self.session.open_data,
            "Open other data…": self.session.data_wanted.emit,
        }
        source = self.session.project.choices.data
        if source and source.images != ImageOptions():
            plain = source.but(images=ImageOptions())
            remedies["Use every channel"] = lambda: self.session.choose(data=plain)
        if source and isinstance(error, DataNotFound):
            message = f"{source.title} is no longer at {source.root}."
        if table := unclear_table(error):
            message = table.problem
            remedies = {"Choose its columns…": lambda: self.session.ask_columns(error)} | remedies
        elif error:
            remedies = {"Choose its folder…": self.relink} | remedies
        self.placeholder.say(message, remedies)

    def _reseed(self, seed: int) -> None:
        if source := self.session.project.choices.data:
            self.session.choose(data=source.but(split_seed=None if seed < 0 else seed, moved={}))

    def _list_classes(self) -> None:
        if dataset := self.session.dataset:
            words = self.search.text().casefold()
            self._shown = [name for name in dataset.members if words in name.casefold()]
            rows: list[list[Cell]] = [
                [n, len(dataset.members[n]), dataset.splits[n]] for n in self._shown
            ]
            self.classes.show_sheet(Sheet(["class", "images", "split"], rows), first_stretches=True)
            self._show_images()

    def _chosen(self) -> list[str]:
        return [self._shown[position] for position in sorted(self.classes.chosen())]

    def _show_images(self) -> None:
        dataset: Dataset | None = self.session.dataset
        if dataset:
            names = self._chosen() or self._shown
            self.grid.show_images([ref for name in names for ref in dataset.refs[name]])
            self.count.setText(
                f"{len(self.grid.refs):,} images" + ("" if dataset.checked else ", being checked")
            )
            self.mover.disable_because("" if self._chosen() else "Select some classes first.")

    def _to_support(self) -> None:
        classes: dict[str, list[str]] = {}
        for ref in self.grid.selected():
            classes.setdefault(self._labels[ref], []).append(ref)
        if classes:
            self.session.examples_offered.emit(classes)
        else:
            self.session.announced.emit("Select some images first.")
