"""The queue: each run is a detached `helagui train`, one at a time on each device."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from helagui.core.runs.folder import Run, Status

POLL_SECONDS = 0.25
Watcher = Callable[[Status], None]
"""Called several times a second. It may raise, to stop waiting and leave the run as it is."""


def train_command(run: Run, *options: str) -> list[str]:
    # -P keeps the working folder off the import path, so that no file in it runs as code.
    return [
        sys.executable,
        "-P",
        "-m",
        "helagui",
        "train",
        "--out",
        str(run.path),
        "--resume",
        *options,
    ]


def launch(run: Run, device: str) -> subprocess.Popen[bytes]:
    """The child outlives its parent, and Ctrl+C in the parent's terminal does not reach it."""
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(
        subprocess, "CREATE_NEW_PROCESS_GROUP", 0
    )
    with run.output.open("ab") as output:
        return subprocess.Popen(
            train_command(run, "--device", device, "--queued"),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=flags,
        )


class Queue:
    """Shared by any number of threads, each of which sees one run through."""

    def __init__(self, devices: Callable[[], Sequence[str]]) -> None:
        self._devices = devices
        self._waiting: list[Run] = []
        self._busy: list[str] = []
        self._lock = threading.Lock()

    def add(self, run: Run) -> None:
        """Take a place in line. A run that is already going elsewhere is only followed."""
        if run.status().state != "running":
            run.clear_requests()
            run.say(state="queued", message="", host="")
            with self._lock:
                self._waiting.append(run)

    def see_through(self, run: Run, watch: Watcher) -> Status:
        """Wait for a device, train and follow a run, and return how it ended."""
        with self._turn(run, watch) as device:
            child = launch(run, device) if device else None
            while (status := run.status()).state == "running" or (child and child.poll() is None):
                watch(status)
                time.sleep(POLL_SECONDS)
            if child and (status := run.status()).state == "queued":
                lines = run.output.read_text(errors="replace").strip().splitlines()
                run.say(state="failed", message=lines[-1] if lines else "It could not be started.")
            elif child and child.returncode == -9 and status.state == "interrupted":
                run.say(
                    state="interrupted", message="It was killed, perhaps for memory. Resume it."
                )
        return run.status()

    @contextmanager
    def _turn(self, run: Run, watch: Watcher) -> Iterator[str | None]:
        """The device to launch on; None if the run is going already or was taken out of line."""
        device = None
        try:
            devices = self._devices()
            if run not in self._waiting:
                device = run.status().slot if run.status().is_local else None
                with self._lock:
                    self._busy += [device] if device else []
                yield None
                return
            wanted = run.plan.settings.device
            choices = [name for name in devices if wanted in ("auto", name.partition(":")[0])]
            while not run.request() and not (device := self._claim(run, choices or [wanted])):
                watch(run.status())
                time.sleep(POLL_SECONDS)
            yield device
        finally:
            with self._lock:
                if run in self._waiting:
                    self._waiting.remove(run)
                    run.clear_requests()
                    run.say(state="cancelled", message="Taken out of the queue")
                if device:
                    self._busy.remove(device)

    def _claim(self, run: Run, choices: list[str]) -> str | None:
        with self._lock:
            free = [name for name in choices if name not in self._busy]
            if not free or self._waiting[0] != run:
                return None
            self._busy.append(free[0])
            self._waiting.pop(0)
            return free[0]
