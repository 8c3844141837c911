"""Following a run that this process is working on."""

import contextvars
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from helagui.cli.terminal import tell
from helagui.core.base.progress import report
from helagui.core.runs.folder import Run


@contextmanager
def following(run: Run) -> Iterator[None]:
    """Show the run's status while this thread trains it, and turn Ctrl+C into a request to stop."""
    ended = threading.Event()

    def show() -> None:
        device = ""
        while not ended.wait(0.3):
            status = run.status()
            if status.state == "running" and status.device != device:
                tell(f"Training {run.name} on {(device := status.device)}")
            report(status.summary, status.step, 0 if status.message else status.steps)

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.default_int_handler)
        run.ask("stop")

    thread = threading.Thread(target=contextvars.copy_context().run, args=[show])
    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        for number, handler in before.items():
            signal.signal(number, handler)
