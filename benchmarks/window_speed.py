"""The window's side of speed.py: one scenario in a real window, timed from the process's launch.

It uses the display if there is one. The last line printed is its figures, as JSON.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from timeit import timeit
from unittest.mock import patch

if "DISPLAY" not in os.environ and sys.platform == "linux":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PySide6.QtCore import QEventLoop, Qt, QTimer

from helagui.core.base.home import prefer
from helagui.gui.shell.app import create
from helagui.gui.state.dropped import Dropped

TICK = 0.005


def peak_gigabytes() -> float:
    """Not from getrusage, whose peak a child inherits from its parent."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20


class Driver:
    def __init__(self, scratch: Path, launched: float, path: Path | None = None) -> None:
        self.scratch, self.figures = scratch, {}
        self.app, self.window = create()
        self.window.show()
        self.until(lambda: self.window.windowHandle().isExposed())
        self.shown = time.time()
        self.appeared = self.shown - launched
        self.window.start(path)

    def until(self, condition: Callable[[], object], title: str = "") -> float:
        """Run the event loop until something is true. With a title, record how smoothly it ran."""
        loop, ticks, timer = QEventLoop(), [time.perf_counter()], QTimer(interval=int(1000 * TICK))

        def tick() -> None:
            ticks.append(time.perf_counter())
            if condition() or ticks[-1] - ticks[0] > 300:
                loop.quit()

        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        assert ticks[-1] - ticks[0] < 300, f"timed out: {title}"
        gaps = sorted(1000 * (b - a) for a, b in pairwise(ticks))
        if title:
            self.figures[f"Event-loop gaps, {title}"] = (
                f"99% under {gaps[int(0.99 * len(gaps))]:.0f} ms, longest {gaps[-1]:.0f} ms"
            )
        return ticks[-1] - ticks[0]

    def thumbnails_after(self, grid: Callable[[], object]) -> float:
        """Seconds from the window's appearing until a grid has its first 20 thumbnails."""
        self.until(lambda: self.window.workspace and grid().refs)
        thumbnails = self.window.workspace.session.thumbnails
        self.until(lambda: all(map(thumbnails.get, grid().refs[:20])))
        return time.time() - self.shown

    def finish(self) -> dict[str, str]:
        self.window.leave()
        return self.figures


def make(scratch: Path, _launched: float) -> dict[str, str]:
    """Folders of small distinct images; and features for 10,000 of them, as if encoded before."""
    import numpy as np
    from PIL import Image

    from helagui.core import load_encoder
    from helagui.core.images.identity import digests

    rng = np.random.default_rng(0)
    for count in (10_000, 100_000):
        for label in range(20):
            (folder := scratch / str(count) / f"{label:02}").mkdir(parents=True)
            for number, pixels in enumerate(
                rng.integers(256, size=(count // 20, 16, 16, 3), dtype=np.uint8)
            ):
                Image.fromarray(pixels).save(folder / f"{number:04}.jpg")
    refs = sorted(map(str, scratch.glob("10000/*/*")))
    rows = (
        rng.normal(size=(20, 2688)).repeat(500, 0) + 4 * rng.normal(size=(10_000, 2688))
    ).astype("f4")
    load_encoder()._store.put(
        {key: row.tobytes() for key, row in zip(digests(refs), rows, strict=True)}
    )
    return {}


def sort(scratch: Path, launched: float) -> dict[str, str]:
    driver = Driver(scratch, launched)
    window = driver.window
    driver.figures["Launch to window"] = f"{driver.appeared:.2f} s"
    driver.until(window.status.device.text, "while torch loads")
    window.new_project()
    driver.until(lambda: window.workspace and window.workspace.session.encoder)
    sorting, examining = window.workspace.sorting, window.workspace.pane("Support").examining
    classes = {
        folder.name: sorted(map(str, folder.iterdir())) for folder in scratch.glob("10000/*")
    }

    def classified(count: int) -> bool:
        return bool(
            sorting.scene and sorting.scene.complete and len(sorting.scene.queries) == count
        )

    sorting.importing.label({name: refs[:5] for name, refs in classes.items()})
    sorting.importing.add_queries(
        Dropped([ref for refs in classes.values() for ref in refs[10:60]])
    )
    driver.until(lambda: classified(1000), "importing")
    delays = []
    for name in list(classes)[:7]:
        driver.until(lambda: examining.health and not window.workspace.latents.worker.busy)
        scene = sorting.scene
        sorting.importing.label({name: classes[name][5:6]})
        delays.append(driver.until(lambda old=scene: classified(1000) and sorting.scene is not old))
    driver.figures["A dropped example to 1,000 updated queries in 20 classes"] = (
        f"{1000 * sorted(delays)[3]:.0f} ms"
    )
    sorting.importing.add_queries(Dropped([str(scratch / "photos")]))
    driver.until(lambda: classified(1016), "encoding")
    sorting.importing.add_queries(Dropped([ref for refs in classes.values() for ref in refs[6:]]))
    latents = window.workspace.latents
    driver.until(
        lambda: len(latents.map.plane) > 4000 and not latents.worker.busy, "t-SNE of 5,000 points"
    )
    return driver.finish()


def export(scratch: Path, launched: float) -> dict[str, str]:
    driver = Driver(scratch, launched)
    driver.window.new_project()
    driver.until(lambda: driver.window.workspace and driver.window.workspace.session.encoder)
    space, photos = driver.window.workspace, sorted(map(str, scratch.glob("photos/*")))
    space.sorting.importing.label({"a": photos[:5], "b": photos[5:10]})
    driver.until(lambda: space.pane("Support").examining.health, "loading the encoder")
    support, target = space.pane("Support"), scratch / "classifier.onnx"
    with patch("helagui.gui.panes.support.exports.pick_target", return_value=target):
        support.exports.classifier(".onnx")
    took = driver.until(lambda: not support.exports.worker.busy, "exporting ONNX")
    assert target.exists(), support.notice.text.text()
    return driver.finish() | {"Export ONNX in the window": f"{took:.1f} s"}


def reopen(scratch: Path, launched: float) -> dict[str, str]:
    driver = Driver(scratch, launched, scratch / "home/projects/Classifier")
    browsable = driver.thumbnails_after(
        lambda: driver.window.workspace.pane("Support").queries.grid
    )
    space = driver.window.workspace
    driver.until(lambda: space.session.encoder)
    delay = driver.until(lambda: space.sorting.scene and space.sorting.scene.complete)
    assert space.session.encoder._network is None, "an image was encoded again"
    text = (
        f"browsable {browsable:.2f} s after the window; classified {delay:.2f} s after torch loads"
    )
    return driver.finish() | {"Reopening 10,000 encoded images": text}


def browse(scratch: Path, launched: float, count: int) -> dict[str, str]:
    prefer(recent=())  # Or it would offer the project that has these images as queries.
    driver = Driver(scratch, launched, scratch / str(count))
    first = driver.thumbnails_after(lambda: driver.window.workspace.pane("Data").grid)
    space = driver.window.workspace
    space.session.choose(encoder="pixels")
    is_timed = count > 10_000
    driver.until(lambda: space.episodes.scene, f"checking {count:,} images" if is_timed else "")
    checked, bar = time.time() - driver.shown, space.pane("Data").grid.verticalScrollBar()
    driver.until(
        lambda: bar.setValue(bar.value() + 40) or bar.value() > 12_000,
        "scrolling" if is_timed else "",
    )
    text = (
        f"first thumbnails {first:.2f} s after the window; all checked in {checked:.0f} s; "
        f"{peak_gigabytes():.2f} GB"
    )
    return driver.finish() | {f"A folder of {count:,} images": text}


def research(scratch: Path, launched: float) -> dict[str, str]:
    driver = Driver(scratch, launched)
    driver.window.open_sample("shapes")
    driver.until(lambda: driver.window.workspace and driver.window.workspace.episodes.scene)
    space = driver.window.workspace
    slowest = max(timeit(partial(space.show_pane, name), number=1) for name in space.switches)
    driver.figures["Opening a pane for the first time, the slowest"] = f"{1000 * slowest:.0f} ms"
    space.session.choose(head="prototype", mask="top:0.5")
    space.show_pane("Masks")
    driver.until(lambda: space.trials.curves and space.trials.curves.finished, "a mask sweep")
    delays = []
    for value in range(20, 90, 10):
        start = time.perf_counter()
        space.pane("Masks").slider.setValue(value)
        driver.until(lambda: space.trials.trial and space.trials.trial.finished)
        delays.append(time.perf_counter() - start)
        driver.until(lambda end=start + 0.6: time.perf_counter() > end)
    driver.figures["Mask slider to verdict in the window, 600 episodes, 432 features"] = (
        f"{1000 * sorted(delays)[3]:.0f} ms"
    )

    space.show_pane("Results")
    results = space.pane("Results")
    results.bar.run.click()
    took = driver.until(lambda: results.details.result, "evaluating")
    driver.figures["Evaluate 600 episodes in the window, with a mask"] = f"{took:.2f} s"

    space.show_pane("Train")
    train = space.pane("Train")
    train.form.form.set_value("steps", 300)
    train.form.start.click()
    driver.until(
        lambda: [s for s in space.jobs.statuses.values() if s.state == "finished"], "training"
    )
    (run,) = space.jobs.statuses
    with run.events.open("a") as file:
        file.writelines(f'\n{{"step": {step}, "bound": {step % 7}}}' for step in range(301, 10**6))
    driver.until(lambda: train.plots.lines[run, "bound"].xData[-1] > 990_000)
    end = time.time() + 3
    driver.until(
        lambda: run.log(step=10**6, bound=1) or time.time() > end, "live plots at a million steps"
    )
    return driver.finish()


if __name__ == "__main__":
    name, place, start = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
    print(
        json.dumps(
            browse(place, start, int(name)) if name.isdigit() else globals()[name](place, start)
        )
    )
