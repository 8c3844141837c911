"""Make the README's picture: train on the built-in shapes for a minute, in a real window.

python packaging/screenshot.py     (under xvfb-run where there is no display)
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from helagui.gui.shell.app import create


def until(condition: Callable[[], object], settle_ms: int = 100) -> None:
    while True:
        loop = QEventLoop()
        QTimer.singleShot(settle_ms, loop.quit)
        loop.exec()
        if condition():
            return


def main() -> None:
    _app, window = create()
    window.show()
    window.start(None)
    window.open_sample("shapes")
    until(lambda: window.workspace and window.workspace.episodes.scene)
    space = window.workspace
    space.show_pane("Train")
    form = space.pane("Train").form
    for preset in ("quick", "protonet"):
        form.preset.show_key(preset)
        form.form.set_value("steps", 400)
        form.start.click()
    form.preset.show_key("quick")
    form.refresh()
    until(lambda: len(space.jobs.statuses) == 2 and not space.jobs.active)
    quick = next(iter(space.jobs.statuses))
    space.pane("Train").runs.choose(quick)
    space.session.use_run(quick.path)
    until(lambda: not space.latents.worker.busy, 2000)
    space.latents.slider.setValue(6)
    space.session.selection.select(space.latents.map.points.refs[:1])
    window.status.clearMessage()
    until(lambda: True, 1500)
    window.grab().save(str(Path(__file__).resolve().parents[1] / "resources/screenshot.png"))
    window.leave()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["HELAGUI_HOME"] = home
        main()
