"""What the thumbnail grid costs the GUI thread with 200,000 images, painting included.

python benchmarks/grid_speed.py

The figures are the thread's own processor time: the median of seven goes.
"""

import os
import sys
import time
from collections.abc import Callable
from statistics import median

if "DISPLAY" not in os.environ and sys.platform == "linux":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.state.workers import close_workers
from helagui.gui.widgets.grid import Grid

COUNT = 200_000


def main() -> None:
    app = QApplication([])
    selection = Selection()
    grid = Grid(selection, Thumbnails(app), "Queries", 104, captions=True)
    grid.resize(900, 600)
    grid.show()
    refs = [f"/photos/{number:07}.jpg" for number in range(COUNT)]
    one_fewer, every_third, scattered = refs[:9] + refs[10:], refs[::3], refs[::400]

    def show_all() -> None:
        grid.show_images(refs)

    def select_all() -> None:
        show_all()
        grid.selectAll()

    def select_first() -> None:
        show_all()
        grid.select_row(0)

    def select_a_third() -> None:
        grid.show_images(every_third)
        grid.selectAll()

    def shift_end() -> None:
        QTest.keyClick(grid, Qt.Key.Key_End, Qt.KeyboardModifier.ShiftModifier)

    cases: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "A new list": (lambda: grid.show_images([]), show_all),
        "The same list again": (show_all, lambda: grid.show_images(refs.copy())),
        "One image removed": (select_first, lambda: grid.show_images(one_fewer)),
        "Another filter": (show_all, lambda: grid.show_images(every_third)),
        "A click on the last image": (show_all, lambda: grid.select_row(COUNT - 1)),
        "The last image selected elsewhere": (show_all, lambda: selection.select(refs[-1:])),
        "500 selected elsewhere": (show_all, lambda: selection.select(scattered)),
        "Select all": (show_all, grid.selectAll),
        "Shift+End": (select_first, shift_end),
        "One removed with all selected": (select_all, lambda: grid.show_images(one_fewer)),
        "Another filter with a third selected": (select_a_third, show_all),
    }
    for title, (prepare, act) in cases.items():
        seconds = []
        for _ in range(7):
            selection.clear()
            grid.scrollToTop()
            prepare()
            QTest.qWait(150)
            start = time.thread_time()
            act()
            for _ in range(3):  # The layout, and then the painting.
                app.processEvents()
            seconds.append(time.thread_time() - start)
        print(f"{title:40}{1000 * median(seconds):7.1f} ms", flush=True)
    close_workers(app)


if __name__ == "__main__":
    main()
