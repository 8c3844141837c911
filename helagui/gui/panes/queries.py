"""The unlabelled images, each with its class and confidence."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFrame, QMenu

from helagui.core.classify.predictions import DOUBTFUL_BELOW
from helagui.core.data.images import MISSING
from helagui.gui.sorting import Sorting
from helagui.gui.widgets.basics import (
    Button,
    Choice,
    fill_menu,
    label,
    menu_button,
    on_key,
    slider,
    tip,
)
from helagui.gui.widgets.drops import Dropped, DropTarget
from helagui.gui.widgets.grid import Grid, Mark
from helagui.gui.widgets.layouts import column, row
from helagui.gui.widgets.notices import Notice, Placeholder
from helagui.gui.widgets.pickers import pick_files, pick_folder
from helagui.gui.widgets.pictures import percent

KEEPS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1.0)
VIEWS = {1: "All", 2: "Label these next", 3: "Doubtful", 4: "Unknown", 5: "Unreadable"}
ALL, NEXT, DOUBTFUL, UNKNOWN, UNREADABLE = VIEWS
ROUGH = "With fewer than 10 images to test on, confidences and “unknown” are rough guesses."


class Queries(QFrame):
    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        self._resume_at: int | None = None
        self.view = Choice("Which queries to show", VIEWS, self.refresh)
        self.view.setMaximumWidth(170)
        self.count = label(role="muted")
        self.status = label(role="muted", wrap=True)
        self.notice = Notice()
        self.grid = Grid(self.session, "Queries", 104, self._mark, captions=True)
        self.placeholder = Placeholder(self.grid, "image-search-outline")
        self._sources = {"Add a folder…": self._add_folder, "Add images…": self._add_files}
        add = menu_button("Add", self._sources | {"Paste": self.paste}, symbol="plus")
        self.accept = Button(
            "Accept",
            self.accept_selected,
            "check",
            hint="Add the selected images to their predicted classes (Enter). 1 to 9 put them in "
            "another.",
        )
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.correct = Button(
            "Label as", None, "tag-outline", hint="Put the selected images in a class (1 to 9)"
        )
        self.correct.setMenu(self.menu)
        keep = self.session.project.choices.keep
        step = min(range(len(KEEPS)), key=lambda n: abs(KEEPS[n] - keep))
        self.keep = slider("Unknown threshold", 0, len(KEEPS) - 1, step, self._set_keep)
        self.keep.setToolTip(
            tip("Further left, more images are marked unknown; at the right, none.")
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
            ("Delete Backspace", self._remove),
        ):
            for key in keys.split():
                on_key(self.grid, key, action)
        sorting.changed.connect(self.refresh)
        self.session.selection_changed.connect(self._update_buttons)
        self.refresh()

    def refresh(self, *_: object) -> None:
        project, scene = self.session.project, self.sorting.scene
        queries, keep = self.sorting.queries, project.choices.keep
        self.view.offer(VIEWS | {name: name for name in project.labels.classes})
        shown = self._filtered(queries)
        self.grid.show_images(shown)
        if self._resume_at is not None and shown and not self.grid.selected():
            self.grid.setCurrentIndex(
                self.grid.model().index(min(self._resume_at, len(shown) - 1), 0)
            )
            self._resume_at = None
        self.placeholder.say(
            "" if queries else "Drop the images to classify here: files, a folder or a zip.",
            self._sources,
        )
        self.count.setText(
            f"{len(shown):,} of {len(queries):,}" if self.view.key != ALL else f"{len(queries):,}"
        )
        self.kept.setText("off" if keep == 1 else f"keeps about {100 * keep:g}% of known images")
        notes = [self.sorting.waiting_for]
        if scene and not scene.classifier.facts.calibrated:
            notes.append(ROUGH)
        if scene and scene.predictions.skipped:
            notes.append(f"{len(scene.predictions.skipped):,} could not be read; see Unreadable.")
        self.status.setText(" ".join(filter(None, notes)))
        self.status.setVisible(any(notes))
        self._show_problem()
        self._update_buttons()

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
        if scene := self.sorting.scene:
            predictions, classes = scene.predictions, dict[str, list[str]]()
            for ref in filter(predictions.rows.__contains__, self.grid.selected()):
                classes.setdefault(predictions.labels[predictions.rows[ref]], []).append(ref)
            self.label(classes)

    def label(self, classes: dict[str, list[str]]) -> None:
        """The next query is then selected, so that one key after another works through them."""
        if any(classes.values()):
            self._resume_at = self.grid.currentIndex().row() if self.grid.selected() else None
            self.sorting.label(classes)

    def _filtered(self, queries: list[str]) -> list[str]:
        scene, view = self.sorting.scene, self.view.key
        if view == ALL:
            return queries
        if scene is None:  # Keep the same images in view while they are classified again.
            present = set(queries)
            return [ref for ref in self.grid.refs if ref in present]
        said = scene.predictions
        if view == NEXT:
            return said.label_next(excluding=self.session.project.answers)
        if view == UNREADABLE:
            return list(said.skipped)
        if view == UNKNOWN:
            wanted = ~said.known
        elif view == DOUBTFUL:
            wanted = said.known & (said.confidence < DOUBTFUL_BELOW)
        else:
            wanted = said.known & [name == view for name in said.labels]
        return [said.files[row] for row in said.confidence.argsort() if wanted[row]]

    def _mark(self, ref: str) -> Mark:
        said = self.sorting.scene.predictions if self.sorting.scene else None
        if said and ref in said.skipped:
            return Mark(caption="Unreadable", badge="!", note=said.skipped[ref])
        if said is None or (row := said.rows.get(ref)) is None:
            return Mark(caption="…")
        if not said.known[row]:
            return Mark(
                caption="Unknown",
                badge="?",
                note=f"Unlike every class; the nearest is {said.labels[row]}",
            )
        return Mark(said.labels[row], said.labels[row], percent(said.confidence[row]))

    def _update_buttons(self, *_: object) -> None:
        nothing = "" if self.grid.selectionModel().hasSelection() else "Select some queries first."
        self.accept.allow(nothing)
        self.correct.allow(nothing)

    def _fill_menu(self) -> None:
        self.menu.clear()
        names = dict.fromkeys([*self.session.project.labels.classes, self.sorting.spare_name()])
        fill_menu(self.menu, {n: lambda n=n: self.label({n: self.grid.selected()}) for n in names})

    def _set_keep(self, step: int) -> None:
        self.session.choose(keep=KEEPS[step])
        self.sorting.refresh()

    def _remove(self) -> None:
        self.session.edit(lambda project: project.remove_images(self.grid.selected()))

    def _add_files(self) -> None:
        if files := pick_files(self, "Images to classify"):
            self.sorting.add_queries(Dropped(files))

    def _add_folder(self) -> None:
        if folder := pick_folder(self, "A folder of images to classify"):
            self.sorting.add_queries(Dropped([str(folder)]))
