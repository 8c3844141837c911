"""The window's view of an exported classifier: drop images, and look at, count or export them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QTabWidget, QWidget

from helagui.core.base.errors import listing
from helagui.core.data.dataset import Remark
from helagui.core.images.loading import display_name
from helagui.gui.panes.support.counts import CountsPage
from helagui.gui.panes.support.cuts import DOUBTS
from helagui.gui.panes.support.folder_button import FolderButton
from helagui.gui.panes.support.pile_exports import PileExports
from helagui.gui.panes.support.query_views import (
    ALL,
    EMPTY_LIST,
    ONLY_DOUBTFUL,
    ONLY_UNKNOWN,
    UNREADABLE,
    View,
)
from helagui.gui.panes.support.size_slider import SizeSlider
from helagui.gui.state.dropped import Dropped
from helagui.gui.state.exported import Exported
from helagui.gui.widgets.basics import Button, ChoiceBox, filler, label, menu_button, on_key
from helagui.gui.widgets.drops import DropTarget
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice, Placeholder
from helagui.gui.widgets.pickers import pick_file, pick_files, pick_folder
from helagui.gui.widgets.pictures import percent, unlikeness
from helagui.gui.widgets.theme import theme
from helagui.gui.widgets.tiles import TICK, Mark
from helagui.gui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from helagui.core.classify.classifier import Classifier
    from helagui.core.classify.predictions import Predictions
    from helagui.core.counting import CountedPile

SIDE = 104
FIXED = "An exported classifier has no examples, and cannot learn. To teach it, open its project."
ANYWHERE = Qt.ShortcutContext.WindowShortcut


class ExportedView(QFrame):
    announced = Signal(str)
    classifier_dropped = Signal(object)

    def __init__(self, path: Path, classifier: "Classifier") -> None:
        super().__init__()
        self.state = state = Exported(classifier, self)
        theme().tell_apart(classifier.classes)
        self.notice = Notice()
        self.notice.follow(state.worker)
        hint = "A label table for a random sample of these images, made without seeing predictions"
        self.counts = CountsPage(Button("Open a checked sample…", self._correct, hint=hint))
        self.exports = _Exports(self, self.notice, path.stem, state)
        self.export = menu_button(
            "Export", self.exports.menu, symbol="export-variant", role="primary"
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(self._make_queries(), "Queries")
        self.tabs.addTab(self.counts, "Counts")
        self.tabs.currentChanged.connect(lambda: self.tabs.currentWidget().setFocus())
        about = filler(
            f"{listing(list(classifier.classes), 6)}  ·  {classifier.encoder.card.title}"
        )
        heading = row(label(path.name[:60], "heading"), about, self.export, grow=about)
        self.body = split("exported", {self.tabs: 900})
        self.setLayout(column(heading, self.body, self.notice, margin=10, grow=self.body))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        DropTarget(self, self.take)
        on_key(self, "Ctrl+T", self._show_counts, ANYWHERE)
        on_key(self, "Ctrl+B", self.new_batch, ANYWHERE)
        on_key(self, "Ctrl+V", lambda: self.take(Dropped.pasted()), ANYWHERE)
        on_key(self.view, "F6", self.view.showPopup, ANYWHERE)
        for key in ("Return", "Enter"):
            on_key(self.grid, key, lambda: self.announced.emit(FIXED))
        state.selection.typed.connect(lambda _: self.announced.emit(FIXED))
        state.selection.enlargement_wanted.connect(self._enlarge)
        state.remarked.connect(self._tell)
        state.changed.connect(self.refresh)
        self.refresh()

    def take(self, dropped: Dropped) -> None:
        if dropped.classifier:
            self.classifier_dropped.emit(dropped)
        elif dropped.refs:
            self.state.add(dropped.refs)
        elif dropped:
            self.notice.say("Only files can be sorted here. Save the picture first.")

    def add_folder(self) -> None:
        if folder := pick_folder(self, "A folder of images to classify"):
            self.take(Dropped([str(folder)]))

    def add_files(self) -> None:
        self.take(Dropped(pick_files(self, "Images to classify")))

    def new_batch(self) -> None:
        if folder := pick_folder(self, "The folder to sort in place of these images"):
            self.state.clear()
            self.take(Dropped([str(folder)]))

    def refresh(self) -> None:
        state, was_empty = self.state, not self.grid.refs
        waiting = "Classifying…" if state.worker.busy else "Not every image was classified."
        reason = waiting if state.queries else "Add some images first."
        self.export.disable_because("" if state.pile else reason)
        self.counts.show_pile(state.pile, reason)
        words = "Drop the images to classify here: files, a folder or a zip."
        self.placeholder.say("" if state.queries else words, self._sources)
        self.view.offer(self._view_titles())
        self.folder.offer(state.folders, state.queries, state.folder)
        self.grid.show_images(self._listed(self.view.key))
        listed, total = len(self.grid.refs), len(state.queries)
        count = f"{total:,} queries" if listed == total else f"{listed:,} of {total:,}"
        self.status.setText(f"{count}  ·  {FIXED}")
        if was_empty and self.grid.refs and self.grid.isVisible() and not self.view.hasFocus():
            self.grid.setFocus()

    def _make_queries(self) -> QWidget:
        state = self.state
        self.grid = Grid(state.selection, state.thumbnails, "Queries", SIDE, self._mark, True)
        self.grid.when_empty = EMPTY_LIST
        self._set_size(SIDE)
        self.folder = FolderButton(state.choose_folder)
        self.sizing = SizeSlider(SIDE, self._set_size)
        self.sizing.listen_to(self.grid)
        self.view = ChoiceBox("Which queries to show (F6)", {}, lambda _: self.refresh())
        self.view.setFixedWidth(220)
        cuts = {cut: f"under {cut:.0%}" if cut else "never" for cut in DOUBTS}
        self.doubt = ChoiceBox("Doubtful below", cuts, state.set_doubtful_below)
        self.doubt.show_key(state.classifier.doubtful_below)
        self._sources = {"Add a folder…": self.add_folder, "Add images…": self.add_files}
        entries = self._sources | {"Another folder in their place…\tCtrl+B": self.new_batch}
        add = menu_button("Add", entries, symbol="plus")
        self.status = filler()
        doubt = boxed(row("  Doubtful", self.doubt))
        if len(state.classifier.classes) == 1:
            doubt.hide()
        below = row(self.status, self.sizing, grow=self.status)
        work = column(row(self.view, self.folder, doubt, None, add), self.grid, below)
        self.placeholder = Placeholder(boxed(work), "image-search-outline")
        self.placeholder.setFocusProxy(self.grid)
        return self.placeholder

    def _set_size(self, side: int) -> None:
        self.grid.set_side(side, self.grid.lines_for(self.state.classifier.classes, side))

    def _view_titles(self) -> dict[View, str]:
        ranked, pile = self.state.ranked, self.state.pile
        titles: dict[View, str] = {ALL: "All"}
        if ranked and pile:
            if ranked.is_one_class:
                titles[ONLY_UNKNOWN] = f"Unlike these ({ranked.counts['']:,})"
            else:
                titles[ONLY_DOUBTFUL] = f"Doubtful ({ranked.doubtful_count:,})"
                titles[ONLY_UNKNOWN] = f"Unknown ({ranked.counts['']:,})"
            titles[UNREADABLE] = f"Unreadable ({len(self._listed(UNREADABLE)):,})"
            titles |= {name: f"{name} ({ranked.counts[name]:,})" for name in pile.total.names}
        return titles

    def _listed(self, view: View) -> Sequence[str]:
        ranked, pile = self.state.ranked, self.state.pile
        if view == ALL or not (ranked and pile):
            return self.state.in_folder
        if isinstance(view, str):
            return ranked.members(view)
        if view == UNREADABLE:
            return [ref for ref in pile.skipped if ref in ranked.queries]
        return ranked.unknown() if view == ONLY_UNKNOWN else ranked.doubtful()

    def _mark(self, ref: str) -> Mark:
        scene, ranked = self.state.scene, self.state.ranked
        if (name := self.state.checked.get(ref)) is not None:
            return Mark(name, name or "None of these", badge=TICK, note="From the checked sample")
        if scene and ref in scene.skipped:
            return Mark(caption="Unreadable", badge="!", note=scene.skipped[ref])
        if ranked is None or (guess := ranked.guess(ref)) is None:
            return Mark(caption="…")
        if ranked.is_one_class and guess.known:
            return Mark(guess.nearest, "Like", unlikeness(guess.novelty))
        if ranked.is_one_class:
            return Mark("", "Unlike", unlikeness(guess.novelty), badge="?")
        if not guess.known:
            return Mark(caption="Unknown", badge="?", note=f"The nearest class is {guess.nearest}")
        return Mark(guess.nearest, guess.nearest, percent(guess.confidence))

    def _show_counts(self) -> None:
        self.tabs.setCurrentWidget(self.counts)

    def _correct(self) -> None:
        if table := pick_file(self, "A label table for a random sample of the images", ""):
            self.state.correct_with(table)

    def _enlarge(self, ref: str) -> None:
        Viewer(self, self.state.thumbnails, ref).open()

    def _tell(self, remarks: list[Remark]) -> None:
        if notes := [f"{display_name(file)} ({reason})" for file, reason in remarks]:
            self.notice.say(f"Note: {listing(notes)}.")


class _Exports(PileExports):
    def __init__(self, pane: QWidget, notice: Notice, title: str, state: Exported) -> None:
        super().__init__(pane, notice, title)
        self.state = state

    def _why_not(self) -> str:
        return "" if self.state.pile else "Not every query has been classified yet."

    def _classes(self) -> Iterable[str]:
        return self.state.classifier.classes

    def _blind(self) -> Collection[str]:
        return self.state.checked

    def _predictor(self) -> "Callable[[], Predictions]":
        return self.state.predictor()

    def _counter(self) -> "Callable[[], CountedPile]":
        pile = self.state.pile
        assert pile
        return lambda: pile
