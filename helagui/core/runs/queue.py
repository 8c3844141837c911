"""The queue: each run is a detached `helagui train`, one at a time on each device."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from helagui.core.runs.folder import Run, Status

POLL_SECONDS = 0.25
Watcher = Callable[[Status], None]
"""Called several times a second. It may raise, to stop waiting and leave the run as it is."""


def _command(*arguments: str | Path) -> list[str]:
    # -P keeps the working folder off the import path, so that no file in it runs as code.
    return [sys.executable, "-P", "-m", "helagui", *map(str, arguments)]


def train_command(run: Run, *options: str) -> list[str]:
    return _command("train", "--out", run.path, "--resume", *options)


def _detach(command: list[str], log: Path) -> subprocess.Popen[bytes]:
    """The child outlives its parent, and Ctrl+C in the parent's terminal does not reach it."""
    windows_flags = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=sum(getattr(subprocess, name, 0) for name in windows_flags),
        )


def launch(run: Run, device: str) -> subprocess.Popen[bytes]:
    return _detach(train_command(run, "--device", device, "--queued"), run.output)


class Queue:
    """Shared by any number of threads, each of which sees one run through."""

    def __init__(self, devices: Callable[[], Sequence[str]]) -> None:
        self._devices = devices
        self._waiting: list[Run] = []
        self._busy: dict[Run, str] = {}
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

    def hand_over(self) -> None:
        """Leave the waiting runs to a detached `helagui queue`, so that this process can end."""
        with self._lock:
            waiting, self._waiting = self._waiting, []
            after = [f"--after={run.path}" for run in self._busy]
        if waiting:
            _detach(_command("queue", *(run.path for run in waiting), *after), waiting[0].output)

    @contextmanager
    def _turn(self, run: Run, watch: Watcher) -> Iterator[str | None]:
        """The device to launch on; None if the run is going already or was taken out of line."""
        device = None
        try:
            devices = self._devices()
            if run not in self._waiting:
                device = run.status().slot if run.status().is_local else None
                with self._lock:
                    self._busy |= {run: device} if device else {}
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
                self._busy.pop(run, None)
                if run in self._waiting:
                    self._waiting.remove(run)
                    run.leave_queue()

    def _claim(self, run: Run, choices: list[str]) -> str | None:
        with self._lock:
            free = [name for name in choices if name not in self._busy.values()]
            if not free or self._waiting[:1] != [run]:
                return None
            self._busy[run] = free[0]
            self._waiting.pop(0)
            return free[0]
