"""The images to classify, each with its class and confidence, or with the user's own label."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QInputDialog, QLineEdit, QMenu

from helagui.core.images.loading import MISSING
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.support.query_grid import QueryGrid
from helagui.gui.panes.support.query_views import ALL, view_titles
from helagui.gui.state.dropped import Dropped
from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.basics import (
    Button,
    ChoiceBox,
    fill_menu,
    label,
    menu_button,
    on_key,
    plain_tooltip,
    slider,
)
from helagui.gui.widgets.drops import DropTarget
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice, Placeholder
from helagui.gui.widgets.pickers import pick_files, pick_folder

KEEPS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1.0)
ROUGH = "With so few examples to hold out, confidences and “unknown” are rough guesses."


class Queries(QFrame):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        self.view = ChoiceBox("Which queries to show", {}, self._change_view)
        self.view.setFixedWidth(170)
        self.view.view().setMinimumWidth(260)
        self.count = label(role="muted")
        self.update_list = Button(
            "",
            self.refill,
            "refresh",
            "flat",
            "The predictions have changed. Update this list (F5)",
        )
        self.status = label(role="muted", wrap=True)
        self.notice = Notice()
        self.grid = QueryGrid(sorting)
        self.placeholder = Placeholder(self.grid, "image-search-outline")
        self._sources = {"Add a folder…": self._add_folder, "Add images…": self._add_files}
        add = menu_button("Add", self._sources | {"Paste": self.paste}, symbol="plus")
        self.accept = Button(
            "Accept",
            self.accept_selected,
            "check",
            hint="Agree with the selected predictions, and learn from them (Enter)",
        )
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.correct = Button(
            "Label as",
            None,
            "tag-outline",
            hint="Put the selected images in a class (its number), or in none (0)",
        )
        self.correct.setMenu(self.menu)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._open_menu)
        keep = self.session.project.choices.keep
        step = min(range(len(KEEPS)), key=lambda n: abs(KEEPS[n] - keep))
        self.keep = slider("Unknown threshold", 0, len(KEEPS) - 1, step, self._set_keep)
        self.keep.setToolTip(
            plain_tooltip("Further left, more images are marked unknown; at the right, none.")
        )
        self.kept = label(role="muted")
        self.setLayout(
            column(
                row(self.view, self.count, self.update_list, None, self.accept, self.correct, add),
                self.notice,
                self.placeholder,
                self.status,
                row("Unknown test", self.keep, self.kept, grow=self.keep),
                grow=self.placeholder,
            )
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        DropTarget(self, sorting.importing.add_queries)
        on_key(self, "F5", self.reload)
        on_key(self, QKeySequence.StandardKey.Paste, self.paste)
        for keys, action in (
            ("Return Enter", self.accept_selected),
            ("Delete Backspace", self.remove_selected),
        ):
            for key in keys.split():
                on_key(self.grid, key, action)
        sorting.changed.connect(self.refresh)
        sorting.importing.worker.idle.connect(self.refresh)
        self.session.selection.changed.connect(self._update_buttons)
        self.refresh()

    def refresh(self, refill: bool = False) -> None:
        sorting, project = self.sorting, self.session.project
        scene, queries, keep = sorting.scene, sorting.queries, project.choices.keep
        if not self.view.view().isVisible():
            counted = sorting.ranked if sorting.is_complete else None
            self.view.offer(view_titles(counted, project.labels.classes, len(sorting.unreadable)))
        was_empty = not self.grid.refs
        self.grid.fill(self.view.key, afresh=refill)
        self.update_list.setVisible(self.grid.is_outdated)
        shown = self.grid.refs
        arrived = bool(shown) and was_empty
        self.placeholder.say(
            "" if queries else "Drop the images to classify here: files, a folder or a zip.",
            self._sources,
        )
        focus = QApplication.focusWidget()
        if (
            arrived
            and self.isVisible()
            and not (focus is self.view or isinstance(focus, QLineEdit))
        ):
            self.grid.setFocus()
        self.count.setText(
            f"{len(shown):,} of {len(queries):,}" if self.view.key != ALL else f"{len(queries):,}"
        )
        self.kept.setText("off" if keep == 1 else f"keeps about {100 * keep:g}% of known images")
        notes = [self.sorting.waiting_for]
        if scene and not scene.classifier.calibrated:
            notes.append(ROUGH)
        if sorting.unreadable:
            notes.append(f"{len(sorting.unreadable):,} could not be read; see Unreadable.")
        self.status.setText(" ".join(filter(None, notes)))
        self.status.setVisible(any(notes))
        self._show_problem()
        self._update_buttons()

    def reload(self) -> None:
        self.sorting.look_in_sight()
        self.refill()

    def refill(self) -> None:
        self.refresh(refill=True)

    def _change_view(self, _view: object) -> None:
        self.refill()
        self.grid.publish_highlighted()

    def _show_problem(self) -> None:
        problem = self.sorting.problem
        remedies: dict[str, Callable[[], object]] = {"Try again": self.sorting.look_again}
        if problem and self.session.project.choices.mask != "none":
            remedies = {"Use no mask": lambda: self.session.choose(mask="none")} | remedies
        missing = list(self.sorting.unreadable.values()).count(MISSING)
        if missing and not problem:
            problem = f"{missing:,} of the queries have moved, or are on a drive that is not here."
            remedies = {"Find them…": self._find_moved} | remedies
        if problem != self.notice.text.text():
            self.notice.say(problem, remedies)

    def _find_moved(self) -> None:
        if folder := pick_folder(self, "Where is the folder of queries now?"):
            self.sorting.importing.find_queries(folder)

    def paste(self) -> None:
        if dropped := Dropped.pasted():
            self.sorting.importing.add_queries(dropped)

    def accept_selected(self) -> None:
        """An unknown image is accepted as unknown."""
        if ranked := self.sorting.ranked:
            classes = dict[str, list[str]]()
            free = (ref for ref in self.grid.selected() if ref not in self.sorting.given)
            for ref, name in ranked.guesses(free).items():
                classes.setdefault(name, []).append(ref)
            if classes:
                self.label(classes)

    def label(self, classes: Mapping[str, Sequence[str]]) -> None:
        importing = self.sorting.importing
        self.grid.move_past(ref for refs in classes.values() for ref in refs)
        if rejected := classes.get(NONE_OF_THESE):
            importing.in_turn(lambda: self.session.edit(lambda project: project.reject(rejected)))
        if named := {name: list(refs) for name, refs in classes.items() if name and refs}:
            importing.label(
                named, self.sorting.hashes(ref for refs in named.values() for ref in refs)
            )

    def remove_selected(self) -> None:
        refs, project = self.grid.selected(), self.session.project
        answered = sum(ref in refs for ref in project.answers)
        if self.session.edit(lambda project: project.remove_queries(refs)):
            self.session.selection.clear()
            words = f"Removed {len(refs):,} from the queries. Their files are untouched."
            if answered:
                words += f" Your blind answers to {answered} of them are kept."
            self.session.announced.emit(words)

    def _update_buttons(self, *_: object) -> None:
        nothing = "" if self.grid.selectionModel().hasSelection() else "Select some queries first."
        self.accept.disable_because(nothing)
        self.correct.disable_because(nothing)

    def _open_menu(self, place: QPoint) -> None:
        if self.grid.selected():
            self.menu.popup(self.grid.mapToGlobal(place))

    def _fill_menu(self) -> None:
        self.menu.clear()
        names = self.session.project.labels.classes
        fill_menu(self.menu, {name: partial(self._label_as, name) for name in names})
        self.menu.addSeparator()
        others = {"None of these": partial(self._label_as, NONE_OF_THESE)}
        fill_menu(self.menu, {**others, "A new class…": self._label_as_new})

    def _label_as(self, name: str) -> None:
        self.label({name: self.grid.selected()})

    def _label_as_new(self) -> None:
        name, chosen = QInputDialog.getText(self, "New class", "Its name:")
        if chosen and name.strip():
            self._label_as(name)

    def _set_keep(self, step: int) -> None:
        self.session.choose(keep=KEEPS[step])
        self.refill()

    def _add_files(self) -> None:
        if files := pick_files(self, "Images to classify"):
            self.sorting.importing.add_queries(Dropped(files))

    def _add_folder(self) -> None:
        if folder := pick_folder(self, "A folder of images to classify"):
            self.sorting.importing.add_queries(Dropped([str(folder)]))
