"""The Support pane: a few images a class on the left, and what they classify on the right."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QTabBar, QTabWidget, QWidget

from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.features.weights import HubFile
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.support.blind_check import HANDFUL, BlindCheck
from helagui.gui.panes.support.class_cards import ClassCards
from helagui.gui.panes.support.class_keys import ClassKeys, Take
from helagui.gui.panes.support.counts import ProjectCounts
from helagui.gui.panes.support.exports import Exports
from helagui.gui.panes.support.health import HealthView
from helagui.gui.panes.support.queries import Queries
from helagui.gui.panes.support.suggestions import Suggestions
from helagui.gui.state.browsing import Browsing
from helagui.gui.state.counting import Counting
from helagui.gui.state.examining import Examining
from helagui.gui.state.stand_ins import StandIns
from helagui.gui.state.suggesting import Suggesting
from helagui.gui.state.words import Words
from helagui.gui.widgets.basics import menu_button, on_key
from helagui.gui.widgets.finder import Entry, Finder
from helagui.gui.widgets.layouts import boxed, column, row, split
from helagui.gui.widgets.notices import Notice, ask
from helagui.gui.widgets.theme import theme


class SupportPane(QWidget):
    def __init__(self, browsing: Browsing) -> None:
        super().__init__()
        sorting = browsing.sorting
        self.sorting, self.session = sorting, sorting.session
        self.examining = Examining(sorting)
        self.notice, self.baseline = Notice(), Notice()
        self.counting, self.words = Counting(sorting, HANDFUL), Words(browsing)
        self.stand_ins = StandIns(self.words)
        self.classes = ClassCards(self.examining, self.stand_ins)
        self.queries = Queries(self.counting, self.stand_ins)
        self.suggestions = Suggestions(Suggesting(sorting))
        self.suggestions.hide()
        self.health = HealthView(self.examining)
        self.check = BlindCheck(self.examining)
        self.counts = ProjectCounts(self.counting, lambda: self.show_tab(self.check))
        self.tabs = QTabWidget()
        self.tabs.addTab(self.queries, "Queries")
        self.tabs.addTab(self.health, "Health")
        self.tabs.addTab(self.check, "How good is it?")
        self.tabs.addTab(self.counts, "Counts")
        self.tabs.setTabToolTip(2, "The blind check (Ctrl+K)")
        self.tabs.setTabToolTip(3, "Of each class, in all and by folder (Ctrl+T)")
        self.exports = Exports(self, self.counting, self.notice)
        self.export = menu_button(
            "Export", self.exports.menu, symbol="export-variant", role="primary"
        )
        self.corner = row(self.export)
        corner = boxed(self.corner)
        corner.setContentsMargins(0, 0, 0, 6)
        self.tabs.setCornerWidget(corner)
        work = boxed(column(self.tabs, self.suggestions))
        content = split("support", {self.classes: 320, work: 580})
        self.setLayout(column(self.baseline, content, self.notice, margin=10, grow=content))
        self.keys = ClassKeys(self, self.session, self._aim, lambda: self.queries.review.numbered)
        self._connect_starts()
        self.queries.name_wanted.connect(self.ask_for_class)
        self.queries.reviewing_changed.connect(self._make_room)
        self.tabs.currentChanged.connect(self._change_tab)
        self.session.selection.typed.connect(self._take_typing)
        browsing.matched.connect(self.show_queries)
        self.setFocusProxy(self.queries)
        sorting.importing.remarked.connect(self.notice.say)
        sorting.changed.connect(self.refresh)
        self.examining.changed.connect(self._count_flags)
        self.refresh()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:
            self.sorting.look_in_sight()
        return super().event(event)

    def refresh(self) -> None:
        sorting = self.sorting
        reason = sorting.problem or sorting.waiting_for or "Classifying…"
        self.export.disable_because("" if sorting.scene else reason)
        self.exports.show_refusals(self.export.menu())
        encoder = self.session.encoder
        if not (encoder and encoder.family.is_baseline):
            self.baseline.say()
        elif self.baseline.isHidden():
            self.baseline.say(
                f"{encoder.card.title}: this encoder needs no download, but is only a baseline.",
                {"Use DINOv2": lambda: self.session.choose(encoder=DEFAULT_ENCODER)},
            )

    def show_queries(self) -> None:
        self.show_tab(self.queries)

    def show_tab(self, tab: QWidget) -> None:
        self.end_suggestions()
        self.tabs.setCurrentWidget(tab)
        self.setFocusProxy(tab)
        self._make_room()
        tab.setFocus()

    def suggest_classes(self) -> None:
        """The suggestions take the place of the tabs, so that the classes grow beside them."""
        self.tabs.hide()
        self.suggestions.show()
        self.setFocusProxy(self.suggestions)
        self._make_room()
        self.suggestions.begin(
            only_unknown=self.sorting.has_classes and not self.sorting.is_one_class
        )

    def end_suggestions(self) -> None:
        self.suggestions.suggesting.stop()
        self.suggestions.hide()
        self.tabs.show()

    def search_by_words(self) -> None:
        self.show_queries()
        self.queries.search.setFocus()
        self.queries.search.selectAll()

    def ask_for_class(self, typed: str = "") -> None:
        """For whatever is highlighted. A new name makes a class, except in the blind check."""
        if (take := self._aim()) is None:
            self.session.announced.emit("Select some images first, and then type their class.")
            return
        names = self.session.project.labels.classes
        entries = [Entry(name, name, colour=theme().of_class(name)) for name in names]
        entries.append(Entry(NONE_OF_THESE, "None of these", colour=theme().of_class("")))
        new = "" if self.check.isVisible() else "New class"
        parent = self if self.isVisible() else self.window()
        Finder(parent, "Which class?", entries, take, new).open(typed)

    def _connect_starts(self) -> None:
        """The ways to start without examples."""
        self.classes.suggestions_wanted.connect(self.suggest_classes)
        self.suggestions.finished.connect(self.show_queries)
        self.words.download_wanted.connect(self._ask_to_download)
        for worker in (self.words.worker, self.stand_ins.worker):
            worker.failed.connect(lambda message, _: self.notice.say(message))
        keys: dict[str, Callable[[], object]] = {
            "Ctrl+G": self.suggest_classes,
            "Ctrl+F": self.search_by_words,
            "Ctrl+Shift+F": self.stand_ins.start,
            "Ctrl+K": lambda: self.show_tab(self.check),
            "Ctrl+T": lambda: self.show_tab(self.counts),
        }
        for key, action in keys.items():
            on_key(self, key, action, Qt.ShortcutContext.WindowShortcut)
        on_key(
            self.classes, "Ctrl+Shift+N", self.classes.new_class, Qt.ShortcutContext.WindowShortcut
        )

    def _ask_to_download(self, file: HubFile, go_on: Callable[[], object]) -> None:
        question = (
            f"Finding images by words needs SigLIP, a download of about {file.megabytes} MB from "
            "huggingface.co. It then reads each query once, which can take minutes. Your images "
            "and words stay on this computer."
        )
        if ask(self, question, ["Download"]):
            go_on()

    def _take_typing(self, text: str) -> None:
        """While the map fills the window, this pane is out of sight but not itself hidden."""
        if self.isHidden():
            return
        if text.isdecimal():
            self.keys.press(int(text))
        elif text.isalpha():
            self.ask_for_class(text)

    def _change_tab(self) -> None:
        self.end_suggestions()
        tab = self.tabs.currentWidget()
        self.setFocusProxy(tab)
        self._make_room()
        if not isinstance(QApplication.focusWidget(), QTabBar):
            tab.setFocus()

    def _make_room(self) -> None:
        """The review shows the classes that matter itself."""
        is_showing = self.tabs.currentWidget() is self.queries and not self.tabs.isHidden()
        self.classes.setHidden(is_showing and self.queries.reviewing.isChecked())

    def _aim(self) -> Take | None:
        """A key acts only on what is highlighted on screen."""
        if self.check.isVisible() and self.check.mistakes.selected():
            self.session.announced.emit("A blind answer stands once its prediction has been seen.")
            self.session.selection.clear()
            return None
        if self.check.isVisible():
            return partial(self.check.answer, ref=self.check.asking)
        selection = self.session.selection
        if self.queries.grid.isVisible() and selection.origin is self.queries.grid:
            refs = self.queries.grid.selected()
        elif isinstance(selection.origin, QWidget) and not selection.origin.isVisible():
            refs = []
        else:
            refs = selection.refs
        return (lambda name: self.queries.label({name: refs})) if refs else None

    def _count_flags(self) -> None:
        if self.examining.health:
            count = len(self.examining.flags)
            self.tabs.setTabText(1, f"Health ({count})" if count else "Health")
