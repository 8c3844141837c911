"""The first view: open or drop a folder, try a sample, or go back to a project."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from helagui.core.base.home import preferences
from helagui.gui.state.dropped import Dropped
from helagui.gui.widgets.basics import Button, label
from helagui.gui.widgets.drops import DropTarget
from helagui.gui.widgets.layouts import boxed, column, row
from helagui.gui.widgets.theme import resource

RECENT_SHOWN = 4


class Welcome(QWidget):
    dropped = Signal(object)
    pile_dropped = Signal(object)
    sample_chosen = Signal(str)

    def __init__(
        self,
        browse: Callable[[], object],
        browse_pile: Callable[[], object],
        new_project: Callable[[], object],
        choose_data: Callable[[], object],
    ) -> None:
        super().__init__()
        logo = QLabel(pixmap=QIcon(str(resource("icon.svg"))).pixmap(56))
        words = column(
            label("helagui", "title"),
            label("Image classifiers from a few examples, and a bench for HELA-VFA", "muted"),
        )
        words.setSpacing(0)
        self.open = Button("Open a folder…", browse, "folder-open-outline", "primary")
        self.empty = Button("Start with no images", new_project, "plus")
        self.zone = _zone(
            "Drop labelled images",
            "A folder for each class, a zip, or a table of labels. Or a project or classifier.",
            [self.open, self.empty],
        )
        self.open_pile = Button("Open a pile…", browse_pile, "image-multiple-outline")
        self.pile_zone = _zone(
            "Drop a pile to sort",
            "No labels needed. Its folders may be patients, sites or days.",
            [self.open_pile],
        )
        for target in (self, self.zone):
            DropTarget(target, self.dropped.emit)
        DropTarget(self.pile_zone, self.pile_dropped.emit)
        zones = row(self.zone, label(" "), self.pile_zone)
        zones.setStretch(0, 1)
        zones.setStretch(2, 1)

        self.samples = {
            "shapes": Button(
                "Shapes (synthetic)",
                partial(self.sample_chosen.emit, "shapes"),
                "shape-outline",
                "tile",
            ),
            "digits": Button(
                "Handwritten digits", partial(self.sample_chosen.emit, "digits"), "numeric", "tile"
            ),
        }
        self.benchmarks = Button(
            "CIFAR-FS and other benchmarks…", choose_data, "database-outline", "tile"
        )
        samples = column(
            label("Train and experiment", "heading"), *self.samples.values(), self.benchmarks, None
        )
        self.recent: list[Button] = []
        self._recent = column()
        self._none = label("Projects save themselves, and are listed here.", "muted")
        recent = column(label("Recent projects", "heading"), self._recent, self._none, None)
        lists = row(boxed(samples), label(" "), boxed(recent))
        lists.setStretch(0, 1)
        lists.setStretch(2, 1)
        page = boxed(column(row(logo, words, None), label(), zones, label(), lists))
        page.setFixedWidth(700)
        self.setLayout(column(None, row(None, page, None), None))

    def showEvent(self, event: QShowEvent) -> None:
        for button in self.recent:
            button.deleteLater()
        folders = [Path(name) for name in preferences().recent if Path(name).exists()]
        self.recent = [
            Button(
                path.name[:40],
                partial(self.dropped.emit, Dropped([str(path)])),
                "history",
                "tile",
                str(path),
            )
            for path in folders[:RECENT_SHOWN]
        ]
        for button in self.recent:
            self._recent.addWidget(button)
        self._none.setVisible(not folders)


def _zone(title: str, words: str, buttons: list[Button]) -> QFrame:
    zone = QFrame()
    zone.setMinimumHeight(190)
    zone.setProperty("role", "drop")
    lines = [label(title, "figure"), label(words, "muted", wrap=True)]
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    zone.setLayout(column(None, *lines, label(), row(None, *buttons, None), None, margin=12))
    return zone
