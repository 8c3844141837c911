"""A pile of 200,000 queries in the window, and very large support sets in the library.

python benchmarks/scale.py SCRATCH [pile|classes|examples]...

SCRATCH takes 4 GB, and is filled once. The images are 16 px, and their features are put in the
cache: random ones, as wide as the default encoder's. Each case runs in a process of its own.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

QUERIES, CLASSES, WIDTH, SPARE = 200_000, 20, 2688, 20


def images(scratch: Path, label: int, count: int) -> list[str]:
    return [str(scratch / f"images/{label:02}/{number:05}.png") for number in range(count)]


def make(scratch: Path) -> dict[str, str]:
    """A class is also 50 smaller ones, of 10 images each, to make the thousand."""
    import numpy as np
    from PIL import Image

    from helagui.core import load_encoder
    from helagui.core.images.identity import digests

    rng, store = np.random.default_rng(0), load_encoder()._store
    for label in range(CLASSES):
        refs = images(scratch, label, QUERIES // CLASSES + SPARE)
        Path(refs[0]).parent.mkdir(parents=True, exist_ok=True)
        for ref in refs:
            Image.fromarray(rng.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(ref)
        rows = rng.standard_normal((len(refs), WIDTH), np.float32)
        rows += 0.2 * rng.standard_normal(WIDTH, np.float32) + 1
        rows[:500] += 0.2 * rng.standard_normal((50, WIDTH), np.float32).repeat(10, 0)
        store.put({key: row.tobytes() for key, row in zip(digests(refs), rows, strict=True)})
    (scratch / "made").touch()
    return {}


def pile(scratch: Path) -> dict[str, str]:
    from PySide6.QtCore import QEventLoop
    from window_speed import Driver, peak_gigabytes

    from helagui.gui.panes.support.query_views import ALL, ONLY_UNKNOWN
    from helagui.gui.state.dropped import Dropped

    driver = Driver(scratch, time.time())
    driver.window.new_project()
    driver.until(lambda: driver.window.workspace and driver.window.workspace.session.encoder)
    space = driver.window.workspace
    sorting, pane = space.sorting, space.pane("Support")
    classes = {f"{n:02}": images(scratch, n, QUERIES // CLASSES + SPARE) for n in range(CLASSES)}
    spare = [refs[SPARE - 1] for refs in classes.values()]

    def is_whole() -> bool:
        scene = sorting.scene
        return bool(scene and scene.complete and len(scene.queries) >= QUERIES)

    def settle() -> None:
        workers = (sorting.predictor, pane.examining.examiner, space.latents.worker)
        driver.until(lambda: is_whole() and pane.examining.health)
        end = time.time() + 0.3
        driver.until(lambda: time.time() > end and not any(worker.busy for worker in workers))

    def shown_in(action: Callable[[], object], ready: Callable[[], object] = lambda: True) -> float:
        """Seconds until its result has been painted."""
        start = time.perf_counter()
        action()
        while not ready():
            driver.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        driver.app.processEvents()
        return time.perf_counter() - start

    sorting.importing.label({name: refs[:5] for name, refs in classes.items()})
    sorting.importing.add_queries(
        Dropped([ref for refs in classes.values() for ref in refs[SPARE:]])
    )
    figures = {"Adding them, to all classified": f"{driver.until(is_whole, 'adding'):.0f} s"}
    times: dict[str, list[float]] = {}
    settle()
    for title, view in (
        ("A slider step", ALL),
        ("A slider step, viewing the unknown", ONLY_UNKNOWN),
    ):
        pane.queries.view.show_key(view)
        steps = (6, 5, 4, 3, 2, 1, 7)
        times[title] = [shown_in(lambda s=step: pane.queries.keep.setValue(s)) for step in steps]
    pane.queries.view.show_key(ALL)
    pane.queries.refill()
    pane.tabs.setCurrentWidget(pane.check)
    times["A blind answer"] = [shown_in(lambda: pane.check.answer("00")) for _ in range(30)]
    pane.tabs.setCurrentWidget(pane.queries)
    for number in range(7):
        settle()
        pane.queries.grid.select_row(number)
        driver.until(lambda: space.inspector.nearest.refs)
        old, start = sorting.scene.scores, time.perf_counter()
        times.setdefault("A new example, to the tiles in sight", []).append(
            shown_in(lambda: pane.keys.press(3), lambda old=old: sorting.ranked.scores is not old)
        )
        driver.until(is_whole)
        times.setdefault("A new example, to all", []).append(time.perf_counter() - start)
    for number, ref in enumerate(spare[:7], 1):
        settle()
        times.setdefault("A new query", []).append(
            shown_in(
                lambda ref=ref: sorting.importing.add_queries(Dropped([ref])),
                lambda number=number: is_whole() and len(sorting.scene.queries) == QUERIES + number,
            )
        )
    figures |= {
        title: f"{1000 * median(own):,.0f} ms (slowest {1000 * max(own):,.0f})"
        for title, own in times.items()
    }
    figures["Peak memory"] = f"{peak_gigabytes():.2f} GB"
    figures |= driver.finish()
    return {
        f"200,000 queries: {title[0].lower()}{title[1:]}": text for title, text in figures.items()
    }


def fit(scratch: Path, title: str, support: dict[str, list[str]]) -> dict[str, str]:
    from helagui.core import fit_classifier, load_encoder
    from helagui.core.export.classifier_file import write_classifier
    from helagui.core.export.models import export_encoder

    encoder, start = load_encoder(), time.perf_counter()
    classifier = fit_classifier(support, encoder)
    took = time.perf_counter() - start
    memory = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20
    whole, bare = scratch / "classifier.safetensors", scratch / "encoder.safetensors"
    export_encoder(encoder, bare, overwrite=True)
    write_classifier(classifier, whole)  # Unchecked, as these features are not the images' own.
    ratio = whole.stat().st_size / bare.stat().st_size
    return {title: f"{took:.1f} s, {memory:.2f} GB; the file is {ratio:.2f} times the encoder's"}


def classes(scratch: Path) -> dict[str, str]:
    refs = [ref for label in range(CLASSES) for ref in images(scratch, label, 500)]
    return fit(scratch, "1,000 classes of 10", {str(n): refs[10 * n :][:10] for n in range(1000)})


def examples(scratch: Path) -> dict[str, str]:
    support = {str(n): images(scratch, n, 1000 + n % 2 * 2 - 1) for n in range(CLASSES)}
    return fit(scratch, "20,000 examples in 20 classes", support)


def main(folder: str, *cases: str) -> None:
    scratch = Path(folder).absolute()
    environment = os.environ | {"HELAGUI_HOME": str(scratch / "home")}
    cases = cases or ("pile", "classes", "examples")
    print("| Work | Measured |\n|---|---|")
    for case in cases if (scratch / "made").exists() else ("make", *cases):
        command = [sys.executable, __file__, "--child", case, scratch]
        printed = subprocess.check_output(command, env=environment, text=True)
        for title, text in json.loads(printed.splitlines()[-1]).items():
            print(f"| {title} | {text} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--child":
        print(json.dumps(globals()[sys.argv[2]](Path(sys.argv[3]))))
    else:
        main(*sys.argv[1:])
