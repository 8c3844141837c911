"""Doing a run's work in this process, and telling its folder how that goes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from helagui.core.base.crashes import describe_failure
from helagui.core.base.progress import Cancelled, Listener, listening
from helagui.core.runs.folder import Run

SAY_SECONDS = 0.5


@contextmanager
def working_on(run: Run, may_end: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """Hold the run. Progress goes to its status, where a request ends the work if it `may_end`."""
    with run.held(), listening(_telling(run, may_end)):
        try:
            yield
        except (Cancelled, KeyboardInterrupt) as ending:
            stopped = run.request() == "stop" and isinstance(ending, Cancelled)
            run.say(state="stopped" if stopped else "cancelled", message="", seconds_left=None)
        except Exception as error:
            with suppress(OSError):
                run.say(state="failed", message=describe_failure(error), seconds_left=None)
            raise


def _telling(run: Run, may_end: Callable[[], bool]) -> Listener:
    said = 0.0

    def listen(stage: str, done: int, total: int) -> None:
        nonlocal said
        if time.monotonic() - said > SAY_SECONDS:
            said = time.monotonic()
            run.say(message=f"{stage}, {done:,} of {total:,}" if total else stage)
            if run.request() and may_end():
                raise Cancelled

    return listen
