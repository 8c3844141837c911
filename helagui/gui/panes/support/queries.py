"""The images to classify, each with its class and confidence, or with the user's own label."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QMenu

from helagui.gui.panes.support.cuts import Cuts
from helagui.gui.panes.support.intake import Intake
from helagui.gui.panes.support.labelling import Labelling
from helagui.gui.panes.support.query_filter import QueryFilter
from helagui.gui.panes.support.query_grid import QueryGrid
from helagui.gui.panes.support.query_status import Problem, QueryStatus
from helagui.gui.panes.support.query_views import ALL, MATCHES
from helagui.gui.panes.support.review import Review
from helagui.gui.panes.support.size_slider import SizeSlider
from helagui.gui.state.counting import Counting
from helagui.gui.state.stand_ins import StandIns
from helagui.gui.widgets.basics import Button, fill_menu, filler, menu_button, on_key
from helagui.gui.widgets.drops import DropTarget
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.tiles import Mark

REVIEW_KEYS = "Enter or a digit labels  ·  type a name  ·  ← → skip  ·  + − zoom"
ANYWHERE = Qt.ShortcutContext.WindowShortcut


class Queries(QFrame):
    name_wanted = Signal()
    """The user wants to choose a class for what is highlighted."""
    reviewing_changed = Signal(bool)

    def __init__(self, counting: Counting, stand_ins: StandIns) -> None:
        super().__init__()
        self.stand_ins, self.words, browsing = stand_ins, stand_ins.words, stand_ins.words.browsing
        self.browsing, self.sorting, self.session = browsing, browsing.sorting, browsing.session
        self.grid = QueryGrid(browsing)
        self._mark_by_classifier, self.grid.mark = self.grid.mark, self._mark
        self.labelling = Labelling(self.grid, stand_ins)
        self.label = self.labelling.label
        self.review = Review(self.labelling)
        self.filter = QueryFilter(browsing)
        self.cuts = Cuts(self.sorting)
        self.view, self.keep = self.filter.view, self.cuts.keep
        self.intake = Intake(self, self.sorting)
        self.notice, self.status = Problem(self.sorting), QueryStatus(counting, stand_ins)
        self._make_controls()
        self._lay_out()
        self._bind_keys()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.grid)
        DropTarget(self, self.intake.take)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._open_menu)
        self.filter.changed.connect(self._change_list)
        self.cuts.moved.connect(self.refill)
        self.sorting.changed.connect(self.refresh)
        browsing.matches_grew.connect(self.refresh)
        stand_ins.changed.connect(self.refresh)
        self.sorting.importing.worker.idle.connect(self.refresh)
        self.session.selection.changed.connect(self._update_buttons)
        self._set_reviewing(False)

    def refresh(self, refill: bool = False) -> None:
        queries, was_empty = self.sorting.queries, not self.grid.refs
        if not queries:
            self.reviewing.setChecked(False)
        self.filter.refresh()
        self.search.setVisible(bool(queries))
        self.grid.fill(self.view.key, afresh=refill)
        self.update_list.setVisible(self.grid.is_outdated)
        self.placeholder.say(
            "" if queries else "Drop the images to classify here: files, a folder or a zip.",
            self.intake.sources,
        )
        focus = QApplication.focusWidget()
        is_choosing = focus in (self.view, self.keep, self.cuts.doubt) or isinstance(
            focus, QLineEdit
        )
        if was_empty and self.grid.refs and self.isVisible() and not is_choosing:
            self.grid.setFocus()
        if was_empty and self.grid.refs and self.review.isVisible():
            self.grid.go_on_from(0)
        self.cuts.setVisible(self.sorting.has_classes and not self.reviewing.isChecked())
        self.status.refresh(len(self.grid.refs))
        self.notice.refresh()
        self._update_buttons()

    def reload(self) -> None:
        self.sorting.look_in_sight()
        self.refill()

    def refill(self) -> None:
        self.refresh(refill=True)

    def _make_controls(self) -> None:
        labelling = self.labelling
        self.search = QLineEdit(placeholderText="Search by words", clearButtonEnabled=True)
        self.search.setAccessibleName("Search by words")
        self.search.setToolTip("Describe an image in English, and press Enter (Ctrl+F)")
        # Focus that fell here by itself would swallow the labelling keys.
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.setAcceptDrops(False)
        self.search.returnPressed.connect(self._search)
        hint = "The predictions have changed. Update this list (F5)"
        self.update_list = Button("", self.refill, "refresh", "flat", hint)
        hint = "Label one image at a time, large, beside its likeliest classes (F4)"
        self.reviewing = Button("Review", None, "card-search-outline", hint=hint)
        self.reviewing.setCheckable(True)
        self.reviewing.toggled.connect(self._set_reviewing)
        hint = "Agree with the selected predictions, and learn from them (Enter)"
        self.accept = Button("Accept", labelling.accept_selected, "check", hint=hint)
        hint = "Put the selected images in a class: type its number, or part of its name"
        self.correct = Button("Label as…", self.name_wanted.emit, "tag-outline", hint=hint)
        hint = "Every prediction in sight is right. Mark them so, and turn the page (F8)"
        self.confirm = Button("Confirm page", labelling.confirm_page, "check-all", hint=hint)
        hint = "Take back the last label (Backspace)"
        self.back = Button("Back", self.review.back, "undo", hint=hint)
        self.back.hide()
        for button in (self.accept, self.correct, self.confirm, self.back):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the grid.
        self.sizing = SizeSlider(self.session.project.review.thumbnail, self._set_size)

    def _lay_out(self) -> None:
        add = menu_button("Add", self.intake.menu, symbol="plus")
        self.top_row = row(self.filter, self.update_list, self.search, None, add)
        self.top_row.setStretchFactor(self.search, 20)
        self._key_hints = filler(at_right=True)
        buttons = (self.reviewing, self.back, self.accept, self.correct, self.confirm)
        actions = row(*buttons, self._key_hints, self.sizing, grow=self._key_hints)
        work = column(self.review, self.grid, actions)
        work.setStretch(0, 1)
        work.setStretch(1, 1)
        self.placeholder = Placeholder(boxed(work), "image-search-outline")
        self.setLayout(
            column(
                self.top_row,
                self.notice,
                self.intake.offer,
                self.status.advice,
                self.placeholder,
                self.cuts,
                row(self.intake.batch, self.status, grow=self.status),
                grow=self.placeholder,
            )
        )

    def _bind_keys(self) -> None:
        labelling = self.labelling
        on_key(self.reviewing, "F4", self.reviewing.click, ANYWHERE)
        on_key(self, "F5", self.reload, ANYWHERE)
        on_key(self, "Ctrl+B", self.intake.new_batch, ANYWHERE)
        on_key(self, "Escape", self._step_out)
        on_key(self, QKeySequence.StandardKey.Paste, self.intake.paste)
        on_key(self.grid, "Delete", labelling.remove_selected)
        actions: dict[str, Callable[[], object]] = {
            "Return": labelling.accept_selected,
            "Enter": labelling.accept_selected,
            "Backspace": labelling.remove_selected,
        }
        self._grid_keys = [on_key(self.grid, key, action) for key, action in actions.items()]
        self._grid_keys += self.sizing.listen_to(self.grid)
        for key in ("F8", "Shift+Return"):
            on_key(self.confirm, key, labelling.confirm_page, ANYWHERE).setAutoRepeat(False)

    def _set_reviewing(self, reviewing: bool) -> None:
        for shortcut in self._grid_keys:
            shortcut.setEnabled(not reviewing)
        for shortcut in self.review.keys:
            shortcut.setEnabled(reviewing)
        for part in (self.accept, self.confirm, self.sizing):
            part.setVisible(not reviewing)
        self.reviewing_changed.emit(reviewing)
        self.grid.set_strip(reviewing)
        self.review.setVisible(reviewing)
        self.back.setVisible(reviewing)
        self._key_hints.setText(REVIEW_KEYS if reviewing else "")
        if reviewing and self.grid.current_row is not None:
            self.grid.select_row(self.grid.current_row)
        elif reviewing:
            self.grid.go_on_from(0)
        self.refresh()
        self.grid.setFocus()

    def _step_out(self) -> None:
        if self.search.hasFocus():
            self.grid.setFocus()
        elif self.reviewing.isChecked():
            self.reviewing.click()
        elif self.view.key == MATCHES:
            self.view.show_key(ALL)
            self.search.clear()
            self.refill()
            self.grid.keep_current_in_sight()

    def _search(self) -> None:
        if words := self.search.text().strip():
            self.words.search(words)
        self.grid.setFocus()

    def _mark(self, ref: str) -> Mark:
        mark = self._mark_by_classifier(ref)
        if name := self.stand_ins.guess(ref):
            return Mark(name, name, "?", note="A guess that rests on names alone")
        return mark

    def _change_list(self) -> None:
        self.refill()
        if not (self.search.hasFocus() or self.search.text().strip() in self.view.currentText()):
            self.search.clear()
        self.grid.scrollToTop()
        if not self.view.hasFocus():  # There, the arrows go on through the lists.
            self.grid.setFocus()
        self.grid.publish_highlighted()
        if self.reviewing.isChecked():
            self.grid.go_on_from(0)

    def _set_size(self, side: int) -> None:
        self.session.edit(lambda project: project.set_review(thumbnail=side))
        self.grid.fit_tiles()

    def _update_buttons(self, *_: object) -> None:
        nothing = "" if self.grid.selectionModel().hasSelection() else "Select some queries first."
        waiting = "" if self.stand_ins.names else self.sorting.waiting_for
        self.accept.disable_because(waiting or nothing)
        self.correct.disable_because(nothing)
        self.confirm.disable_because(self.sorting.waiting_for)

    def _open_menu(self, place: QPoint) -> None:
        if self.grid.selected():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            entries = {
                "Accept\tEnter": self.labelling.accept_selected,
                "Label as…": self.name_wanted.emit,
                "Find similar\tF3": self.session.selection.similar_wanted.emit,
                "Remove from the queries\tDelete": self.labelling.remove_selected,
            }
            fill_menu(menu, entries)
            menu.popup(self.grid.mapToGlobal(place))
