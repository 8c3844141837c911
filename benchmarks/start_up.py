"""What each trick in gui/shell/start_up.py is worth: the app's launch, with each off in turn.

python benchmarks/start_up.py [REPEATS]

Each launch opens a folder of 2,000 images in a fresh process, and runs until torch has loaded. The
variants take turns, and the figures are medians, in milliseconds.
It uses the display if there is one.
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

VARIANTS = {
    "Every trick": {},
    "Nothing deferred": {},
    "Python's own switch interval": {"SWITCH_SECONDS": sys.getswitchinterval()},
    "No head start for thumbnails": {"HEAD_START_SECONDS": 0},
    "Torch opens its own libraries": {"open_torch_libraries": lambda: None},
}
COLUMNS = [
    "Window",
    "Thumbnails",
    "Torch",
    "Longest gap before thumbnails",
    "Longest gap after them",
    "In gaps over 50 ms after them",
    "Longest gap beside a busy worker",
    "A full collection",
]


def keep_python_busy() -> None:
    """A second of pure Python, as in going through a long list of refs."""
    end = time.monotonic() + 1
    while time.monotonic() < end:
        pass


def launch(variant: str, folder: Path, launched: float) -> list[float]:
    """The first three figures count from the launch, and the gaps from the first paint."""
    from PySide6.QtCore import QEvent, QObject, Qt, QTimer

    from helagui.gui.shell import app, start_up
    from helagui.gui.state.workers import Worker

    for name, value in VARIANTS[variant].items():
        assert hasattr(start_up, name)
        setattr(start_up, name, value)
    if variant == "Nothing deferred":
        start_up.import_deferred()
    application, window = made = app.create()
    app.create = lambda: made
    ticks, reached = [], {}

    class FirstPaint(QObject):
        def eventFilter(self, _widget: QObject, event: QEvent) -> bool:
            if event.type() == QEvent.Type.Paint:
                window.removeEventFilter(self)
                timer.start()
            return False

    def tick() -> None:
        ticks.append(now := time.time())
        if window.workspace:
            refs = window.workspace.pane("Data").grid.refs[:20]
            if refs and all(map(window.workspace.session.thumbnails.get, refs)):
                reached.setdefault("thumbnails", now)
        if window.status.device.text():
            reached.setdefault("torch", now)
        if len(reached) == 2 and now > max(reached.values()) + 0.5:  # Two turns of the collector.
            application.exit()

    def repaint() -> None:
        """As if the user were scrolling."""
        if "thumbnails" in reached:
            window.workspace.pane("Data").grid.redraw()

    painter = QTimer(window, interval=30)
    painter.timeout.connect(repaint)
    painter.start()
    timer = QTimer(window, interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    window.installEventFilter(FirstPaint(window))
    app.run(folder)
    start_up_ticks = ticks.copy()
    timer.timeout.disconnect(tick)
    timer.timeout.connect(lambda: ticks.append(time.time()))
    ticks.clear()
    Worker(window).submit(keep_python_busy, lambda _: application.exit())
    application.exec()
    beside_work = max(end - start for start, end in pairwise(ticks))
    start = time.thread_time()
    gc.collect()
    collection = time.thread_time() - start
    window.leave()
    shown = reached["thumbnails"]
    moments = [moment - launched for moment in (start_up_ticks[0], shown, reached["torch"])]
    early = [end - start for start, end in pairwise(start_up_ticks) if end <= shown]
    late = [end - start for start, end in pairwise(start_up_ticks) if end > shown]
    stalled = sum(gap for gap in late if gap > 0.05)
    return [*moments, max(early), max(late), stalled, beside_work, collection]


def make_project(scratch: Path) -> Path:
    import numpy as np
    from PIL import Image

    from helagui.core.data.sources import Source
    from helagui.core.projects.project import Project

    rng = np.random.default_rng(0)
    for label in range(20):
        (folder := scratch / "images" / f"{label:02}").mkdir(parents=True)
        for number in range(100):
            pixels = rng.integers(256, size=(64, 64, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / f"{number:03}.jpg")
    project = Project.new("start-up")
    project.choose(data=Source(root=str(scratch / "images")), encoder="pixels")
    project.close()
    return project.folder


def main(repeats: str = "7") -> None:
    from suite import print_table

    if "DISPLAY" not in os.environ and sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HELAGUI_HOME"] = f"{scratch}/home"
        project = make_project(Path(scratch))

        def measure(variant: str) -> list[float]:
            command = [sys.executable, __file__, variant, str(project), str(time.time())]
            return json.loads(subprocess.check_output(command, timeout=300).splitlines()[-1])

        measure("Every trick")  # Fills the caches, the system's and helagui's.
        rounds = [{name: measure(name) for name in VARIANTS} for _ in range(int(repeats))]
    rows = {
        name: [
            f"{1000 * median(column):.0f}"
            for column in zip(*(figures[name] for figures in rounds), strict=True)
        ]
        for name in VARIANTS
    }
    print_table("Variant", COLUMNS, rows)


if __name__ == "__main__":
    if len(sys.argv) == 4:
        print(json.dumps(launch(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))))
    else:
        main(*sys.argv[1:])
