"""The unlabelled images, each with its class and confidence."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QInputDialog, QLineEdit, QMenu

from helagui.core.images.loading import MISSING
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.support.query_views import (
    ALL,
    ONLY_UNKNOWN,
    in_view,
    query_mark,
    view_titles,
)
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
from helagui.gui.widgets.grid import Grid
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice, Placeholder
from helagui.gui.widgets.pickers import pick_files, pick_folder
from helagui.gui.widgets.tiles import Mark

KEEPS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1.0)
ROUGH = "With fewer than 10 images to test on, confidences and “unknown” are rough guesses."


class Queries(QFrame):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        self._resume_at: int | None = None
        self.view = ChoiceBox("Which queries to show", {}, self._change_view)
        self.view.setFixedWidth(170)
        self.view.view().setMinimumWidth(260)
        self.count = label(role="muted")
        self.status = label(role="muted", wrap=True)
        self.notice = Notice()
        self.grid = Grid(
            self.session.selection,
            self.session.thumbnails,
            "Queries",
            104,
            self._mark,
            captions=True,
        )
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
            hint="Put the selected images in a class (1 to 9), or in none (0)",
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
                row(self.view, self.count, None, self.accept, self.correct, add),
                self.notice,
                self.placeholder,
                self.status,
                row("Unknown test", self.keep, self.kept, grow=self.keep),
                grow=self.placeholder,
            )
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        DropTarget(self, sorting.add_queries)
        on_key(self, QKeySequence.StandardKey.Paste, self.paste)
        for keys, action in (
            ("Return Enter", self.accept_selected),
            ("Delete Backspace", lambda: self.session.remove_images(self.grid.selected())),
        ):
            for key in keys.split():
                on_key(self.grid, key, action)
        sorting.changed.connect(self.refresh)
        self.session.selection.changed.connect(self._update_buttons)
        self.refresh()

    def refresh(self) -> None:
        project, scene = self.session.project, self.sorting.scene
        queries, keep = self.sorting.queries, project.choices.keep
        if not self.view.view().isVisible():
            self.view.offer(view_titles(self.sorting.shown, project.labels.classes))
        shown = self._filtered(queries)
        arrived = bool(shown) and not self.grid.refs
        self.grid.show_images(shown)
        if self._resume_at is not None and shown and not self.grid.selected():
            self._go_to(self._resume_at)
            self._resume_at = None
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
        if scene and scene.predictions.skipped:
            notes.append(f"{len(scene.predictions.skipped):,} could not be read; see Unreadable.")
        self.status.setText(" ".join(filter(None, notes)))
        self.status.setVisible(any(notes))
        self._show_problem()
        self._update_buttons()

    def _change_view(self, _view: object) -> None:
        self.refresh()
        self.session.selection.select(
            self.grid.selected(), self.grid
        )  # No key acts on what is out of sight.

    def _show_problem(self) -> None:
        scene, problem = self.sorting.scene, self.sorting.problem
        remedies: dict[str, Callable[[], object]] = {"Try again": self.sorting.refresh}
        if problem and self.session.project.choices.mask != "none":
            remedies = {"Use no mask": lambda: self.session.choose(mask="none")} | remedies
        missing = list(scene.predictions.skipped.values()).count(MISSING) if scene else 0
        if missing and not problem:
            problem = f"{missing:,} of the queries have moved, or are on a drive that is not here."
            remedies = {"Find them…": self._find_moved} | remedies
        if problem != self.notice.text.text():
            self.notice.say(problem, remedies)

    def _find_moved(self) -> None:
        if folder := pick_folder(self, "Where is the folder of queries now?"):
            self.sorting.find_queries(folder)

    def paste(self) -> None:
        if dropped := Dropped.pasted():
            self.sorting.add_queries(dropped)

    def accept_selected(self) -> None:
        """An unknown image is accepted as unknown."""
        if said := self.sorting.shown:
            classes = dict[str, list[str]]()
            refs = [ref for ref in self.grid.selected() if ref not in self.sorting.given]
            for ref, (name, _) in said.against(dict.fromkeys(refs, "")).items():
                classes.setdefault(name, []).append(ref)
            self.label(classes)

    def label(self, classes: dict[str, list[str]]) -> None:
        """The next query is then selected, so that one key after another works through them."""
        place = self.grid.currentIndex().row() if self.grid.selected() else None
        if rejected := classes.pop(NONE_OF_THESE, None):
            self.session.edit(lambda project: project.reject(rejected))
            if place is not None:  # In some views they have gone, and in others they stay.
                self._go_to(place + bool(set(rejected) & set(self.grid.refs)))
        if any(classes.values()):
            self._resume_at = place
            self.sorting.label(classes)

    def _go_to(self, place: int) -> None:
        self.grid.setCurrentIndex(self.grid.model().index(min(place, len(self.grid.refs) - 1), 0))

    def _filtered(self, queries: list[str]) -> list[str]:
        said, view = self.sorting.shown, self.view.key
        if view == ALL:
            return queries
        if said is None:  # Keep the same images in view while they are classified again.
            present = set(queries).difference(
                () if view == ONLY_UNKNOWN else self.session.project.rejected
            )
            return [ref for ref in self.grid.refs if ref in present]
        return in_view(said, view, self.sorting.given)

    def _mark(self, ref: str) -> Mark:
        return query_mark(self.sorting.shown, self.sorting.given, ref)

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
        self.label({name: list(self.grid.selected())})

    def _label_as_new(self) -> None:
        name, chosen = QInputDialog.getText(self, "New class", "Its name:")
        if chosen and name.strip():
            self._label_as(name)

    def _set_keep(self, step: int) -> None:
        self.session.choose(keep=KEEPS[step])
        self.sorting.refresh()

    def _add_files(self) -> None:
        if files := pick_files(self, "Images to classify"):
            self.sorting.add_queries(Dropped(files))

    def _add_folder(self) -> None:
        if folder := pick_folder(self, "A folder of images to classify"):
            self.sorting.add_queries(Dropped([str(folder)]))
