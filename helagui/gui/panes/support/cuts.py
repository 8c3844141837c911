"""The two cuts that set images aside: as unknown, and as doubtful."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from helagui.gui.state.sorting import Sorting
from helagui.gui.widgets.basics import label, plain_tooltip, slider
from helagui.gui.widgets.layouts import row
from helagui.gui.widgets.pictures import unlikeness

KEEPS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1.0)
DOUBTS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99)
WIDEST = "keeps 99.9%   "
WIDEST_OF_ONE_CLASS = "keeps 99.9%: up to 0.0000"
"""Room for any words, so that a slider does not change its length as it is dragged."""


class Cuts(QWidget):
    moved = Signal()

    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting, self.session = sorting, sorting.session
        project = self.session.project
        step = _nearest(KEEPS, project.choices.keep)
        self.keep = slider("Unknown threshold", 0, len(KEEPS) - 1, step, self._set_keep)
        self.keep.setToolTip(
            plain_tooltip(
                "The share of known images to keep. Further left, more images are marked unknown; "
                "at the right, none."
            )
        )
        step = _nearest(DOUBTS, project.review.doubtful_below)
        self.doubt = slider("Doubtful below", 0, len(DOUBTS) - 1, step, self._set_doubt)
        self.doubt.setToolTip(
            plain_tooltip(
                "Images with less confidence than this are sorted apart. At the left, none is."
            )
        )
        self.kept, self.doubted = label(role="muted"), label(role="muted")
        self.doubted.setMinimumWidth(self.fontMetrics().horizontalAdvance(WIDEST))
        self._keep_title, self._doubt_title = label(), label("Doubtful")
        self.setLayout(
            row(self._keep_title, self.keep, self.kept, self._doubt_title, self.doubt, self.doubted)
        )
        sorting.changed.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        project = self.session.project
        keep, below = project.choices.keep, project.review.doubtful_below
        is_one_class, ranked = self.sorting.is_one_class, self.sorting.ranked
        kept = f"keeps {100 * keep:g}%"
        if is_one_class and ranked:
            kept += f": up to {unlikeness(ranked.threshold)}"
        self.kept.setText("off" if keep == 1 else kept)
        widest = WIDEST_OF_ONE_CLASS if is_one_class else WIDEST
        self.kept.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest))
        self._keep_title.setText("Threshold" if is_one_class else "Unknown test")
        for part in (self._doubt_title, self.doubt, self.doubted):
            part.setVisible(not is_one_class)
        self.doubted.setText(f"under {below:.0%}" if below else "never")

    def _set_keep(self, step: int) -> None:
        self.session.choose(keep=KEEPS[step])
        self._describe()
        self.moved.emit()

    def _set_doubt(self, step: int) -> None:
        self.sorting.set_doubtful_below(DOUBTS[step])
        self.moved.emit()


def _nearest(steps: Sequence[float], value: float) -> int:
    return min(range(len(steps)), key=lambda step: abs(steps[step] - value))
