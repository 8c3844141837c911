"""One query at a time, large, beside its likeliest classes. A key labels it and moves on."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QPixmap, QShowEvent
from PySide6.QtWidgets import QWidget

from helagui.core.images.loading import describe_place, display_name
from helagui.core.projects.state import NONE_OF_THESE
from helagui.gui.panes.support.labelling import Labelling
from helagui.gui.state import computing
from helagui.gui.state.workers import Worker
from helagui.gui.widgets.basics import Button, filler, label, on_key, plain_tooltip
from helagui.gui.widgets.class_options import ClassOptions, Option
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.notices import Placeholder
from helagui.gui.widgets.pictures import heat_overlay
from helagui.gui.widgets.zooming import ZoomingPicture

if TYPE_CHECKING:
    from helagui.core.classify.candidates import Candidates

DIGITS = 9
AHEAD = 12


class Review(QWidget):
    """The grid becomes a strip below it, and keeps the focus, the list and the highlight."""

    def __init__(self, labelling: Labelling) -> None:
        super().__init__()
        self.labelling, self.grid = labelling, labelling.grid
        self.sorting, self.session = labelling.sorting, labelling.session
        self.stand_ins = labelling.stand_ins
        self.ref = self._by_name = ""
        self._ready: dict[str, Candidates] = {}
        """For this image and the next few, so that no key has to wait for them."""
        self._classes: list[str] = []
        self._steps_before = 0
        self.name, self.state = label(role="heading"), filler()
        self.picture = ZoomingPicture(self.session.thumbnails, "The image to label")
        self.options = ClassOptions(self.session.thumbnails)
        self.options.setFixedWidth(330)
        self.options.taken.connect(self.take)
        self.heat = Button("Heat map", None, "fire", hint="Show what is unlike the examples (F9)")
        self.heat.setCheckable(True)
        self.heat.setChecked(True)
        self.heat.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.heat.toggled.connect(lambda _: self.refresh())
        self._heat_of: object = None
        self._overlay: QPixmap | None = None
        heading = row(self.name, self.state, self.heat, grow=self.state)
        left = column(heading, self.picture, grow=self.picture)
        self.placeholder = Placeholder(boxed(row(left, self.options, grow=left)), "check-all")
        self.setLayout(column(self.placeholder))
        self.worker, self._heater = Worker(self), Worker(self)
        actions: dict[str, Callable[[], object]] = {
            "Left": partial(self.grid.step, -1),
            "Right": partial(self.grid.step, 1),
            "Up": partial(self.options.step, -1),
            "Down": partial(self.options.step, 1),
            "Return": self.options.take_current,
            "Enter": self.options.take_current,
            "Backspace": self.back,
            "F9": self.heat.toggle,
        }
        self.keys = [on_key(self.grid, key, action) for key, action in actions.items()]
        self.keys += self.picture.listen_to(self.grid)
        self.session.selection.changed.connect(self.refresh)
        self.sorting.changed.connect(self.refresh)
        self.stand_ins.changed.connect(self.refresh)
        self.hide()

    @property
    def numbered(self) -> list[str]:
        """The classes that the digits stand for.

        Up to nine keep their own numbers. Of more, the likeliest get a digit each.
        """
        names = list(self.session.project.labels.classes)
        if len(names) <= DIGITS or not (self.ref and self.isVisible()):
            return names
        return [option.name for option in self.options.options if option.name]

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._steps_before = len(self.session.project.undos)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.ref, self._ready = "", {}

    def take(self, name: str) -> None:
        if self.sorting.given.get(self.ref) == name:
            self.grid.move_past([self.ref])
        elif self.ref:
            self.labelling.label({name: [self.ref]})

    def back(self) -> None:
        """Undo the last label, but nothing from before the review began."""

        def undo() -> None:
            if len(self.session.project.undos) > self._steps_before:
                self.session.undo()
            else:
                self.session.announced.emit("No label is left to take back.")

        self.sorting.importing.in_turn(undo)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        selected, names = self.session.selection.refs, list(self.session.project.labels.classes)
        ref = selected[0] if len(selected) == 1 and selected[0] in self.sorting.queries else ""
        if names != self._classes:
            self._classes, self._ready = names, {}
            self.options.offer([])
        by_name = self.stand_ins.guess(ref)
        if ref != self.ref or (by_name and not self._by_name):
            self.ref, self._by_name = ref, by_name
            self.options.offer([])
        self.placeholder.say("" if ref else self._why_empty())
        if ref:
            self._follow_heat(ref)
            self.picture.show_image(ref, self._overlay)
            self._describe(ref)
            self._offer()
            self._look_ahead()

    def _why_empty(self) -> str:
        if self.grid.page_is_done:
            return "Choosing the next ones…"
        if not self.grid.refs:
            return self.grid.when_empty
        if self.session.selection.refs:
            return "Choose one of the queries below."
        return "That was the last in this list. F6 chooses another, and Esc leaves the review."

    def _describe(self, ref: str) -> None:
        self.name.setText(display_name(ref)[-40:])
        self.name.setToolTip(plain_tooltip(describe_place(ref)))
        mark = self.grid.mark(ref)
        self.state.setText(
            f"{mark.note}: {mark.caption}" if ref in self.sorting.given else mark.note
        )

    def _follow_heat(self, ref: str) -> None:
        """With one class, it lies over an image that is unlike the examples."""
        scene, ranked = self.sorting.latest, self.sorting.ranked
        classifier = scene.classifier if scene and scene.classifier.reads_files else None
        self.heat.setVisible(classifier is not None)
        guess, wanted = ranked.guess(ref) if ranked else None, None
        if classifier and guess and not guess.known and self.heat.isChecked() and not self._by_name:
            wanted = (ref, guess.novelty, classifier.threshold)
        if wanted != self._heat_of:
            self._heat_of, self._overlay = wanted, None
            self._heater.cancel()
            if wanted and classifier:
                name = classifier.classes[0]
                self._heater.submit(lambda: classifier.heat_map(ref, name), self._show_heat)

    def _show_heat(self, heat: np.ndarray | None) -> None:
        if heat is not None:
            self._overlay = heat_overlay(heat, stretch=False)
            self.refresh()

    def _look_ahead(self) -> None:
        if (scene := self.sorting.latest) is None:
            return
        start = self.grid.current_row or 0
        coming = (r for r in self.grid.refs[start : start + 500] if r not in self.sorting.given)
        refs = [self.ref, *list(coming)[:AHEAD]]
        self.worker.submit(lambda: computing.candidates(scene, refs, DIGITS), self._keep)

    def _keep(self, ready: dict[str, "Candidates"]) -> None:
        if self.sorting.is_one_class:  # Its only share is always 1, which says nothing.
            ready = {ref: found._replace(shares={}) for ref, found in ready.items()}
        self._ready = ready
        if self.ref in ready and not self._by_name:
            self.options.show_shares(ready[self.ref].shares)
        self._offer()

    def _offer(self) -> None:
        """Once for each image: a refit must not change what a key means as it is pressed."""
        found, support = self._ready.get(self.ref), self.session.project.support
        is_awaited = self.sorting.has_classes and not (found or self._by_name)
        if self.options.options or not self.ref or is_awaited:
            return
        shares, examples = (found.shares, found.examples) if found else ({}, {})
        if self._by_name:  # The classifier has not heard of that class, so its shares mislead.
            shares = {}
        likeliest = dict.fromkeys([self._by_name, *shares, *examples, *support])
        names = [name for name in likeliest if name in support][:DIGITS]
        numbered = list(support) if len(support) <= DIGITS else names

        def option(name: str) -> Option:
            shown = examples.get(name) or support[name] or self.stand_ins.of(name) or []
            return Option(name, numbered.index(name) + 1, shares.get(name), shown)

        if names:
            is_known = self._by_name or found is None or found.known
            highlighted = self.sorting.given.get(self.ref, names[0] if is_known else NONE_OF_THESE)
            self.options.offer([*map(option, names), Option(NONE_OF_THESE, 0)], highlighted)
