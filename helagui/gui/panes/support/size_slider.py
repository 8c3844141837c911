"""The size of the queries' thumbnails."""

from collections.abc import Callable

from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from helagui.gui.widgets.basics import on_key, slider
from helagui.gui.widgets.layouts import row

STEP, SMALLEST, LARGEST = 16, 56, 200


class SizeSlider(QWidget):
    def __init__(self, side: int, resize: Callable[[int], object]) -> None:
        """Both are in pixels."""
        super().__init__()
        last, step = (LARGEST - SMALLEST) // STEP, (side - SMALLEST) // STEP
        self.slider = slider("Thumbnail size", 0, last, step, lambda n: resize(SMALLEST + n * STEP))
        self.slider.setToolTip("Thumbnail size (+ and −)")
        self.slider.setFixedWidth(80)
        self.setLayout(row("Size", self.slider))

    def listen_to(self, grid: QWidget) -> list[QShortcut]:
        return [
            on_key(grid, "+", lambda: self._step(1)),
            on_key(grid, "=", lambda: self._step(1)),
            on_key(grid, "-", lambda: self._step(-1)),
        ]

    def _step(self, steps: int) -> None:
        self.slider.setValue(self.slider.value() + steps)
