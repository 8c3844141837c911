"""The queue: each run is a detached `helagui train` or `improve`, one at a time on each device."""

import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from helagui.core.runs.folder import SILENCE_SECONDS, Run
from helagui.core.runs.records import Status

POLL_SECONDS = 0.25
Watcher = Callable[[Status], None]
"""Called several times a second. It may raise, to stop waiting and leave the run as it is."""


def _command(*arguments: str | Path) -> list[str]:
    # -P keeps the working folder off the import path, so that no file in it runs as code.
    return [sys.executable, "-P", "-m", "helagui", *map(str, arguments)]


def train_command(run: Run, *options: str) -> list[str]:
    command = "improve" if run.is_improvement else "train"
    return _command(command, "--out", run.path, "--resume", *options)


def _detach(
    command: list[str], log: Path, stdin: IO[str] | int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """The child outlives its parent, and Ctrl+C in the parent's terminal does not reach it."""
    windows_flags = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=sum(getattr(subprocess, name, 0) for name in windows_flags),
        )


def launch(run: Run, device: str) -> subprocess.Popen[bytes]:
    run.say(message="Starting", host=socket.gethostname(), slot=device)
    return _detach(train_command(run, "--device", device, "--queued"), run.output)


def take_ticket(run: Run, ticket: str = "") -> bool:
    """A run that was handed over belongs to whichever process deletes its ticket."""
    with suppress(FileNotFoundError, IndexError):
        file = run.tickets(ticket)[0]
        run.beat()
        file.unlink()
        return True
    return False


class Queue:
    """Shared by any number of threads, each of which sees one run through."""

    def __init__(self, devices: Callable[[], Sequence[str]], ticket: str = "") -> None:
        """With a `ticket`, it starts only the runs that still have it when their turn comes."""
        self._devices, self._ticket = devices, ticket
        self._waiting: list[Run] = []
        self._busy: dict[Run, str] = {}
        self._lock = threading.Lock()
        self._last_beat = 0.0

    def add(self, run: Run) -> None:
        """Take a place in line afresh. A run that is already going elsewhere is only followed."""
        run.refuse_newer()
        take_ticket(run)
        if not run.status().is_going:
            run.clear_requests()
            run.beat()
            run.say(state="queued", message="", host="")
        self.adopt(run)

    def adopt(self, run: Run) -> None:
        """Take a run as it is: waiting, with any request to cancel it, or holding its device."""
        status = run.status()
        with self._lock:
            if status.is_going and status.is_local:
                self._busy[run] = status.slot
            elif status.state == "queued":
                self._waiting.append(run)

    def see_through(self, run: Run, watch: Watcher) -> Status:
        """Wait for a device, train and follow a run, and return how it ended."""
        with self._turn(run, watch) as device:
            child = launch(run, device) if device else None
            while child.poll() is None if child else run.status().is_going:
                watch(run.status())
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
            paths = [run.path for run in (*self._busy, *waiting)]
        if waiting:
            ticket = uuid.uuid4().hex[:12]
            for run in waiting:
                (run.path / f"ticket-{ticket}").touch()
            with tempfile.TemporaryFile("w+") as listed:  # A command line on Windows is too short.
                json.dump(list(map(str, paths)), listed)
                listed.seek(0)
                _detach(_command("queue", "-", "--ticket", ticket), waiting[0].output, listed)

    @contextmanager
    def _turn(self, run: Run, watch: Watcher) -> Iterator[str | None]:
        """The device to launch on; None if the run is going already or was taken out of line."""
        try:
            device = self._wait(run, watch) if run in self._waiting else None
            yield device if device and self._owns(run) else None
        finally:
            with self._lock:
                self._busy.pop(run, None)
                if run in self._waiting:
                    self._waiting.remove(run)
                    if self._owns(run):
                        run.clear_requests()
                        run.say(state="cancelled", message="Taken out of the queue")

    def _wait(self, run: Run, watch: Watcher) -> str | None:
        wanted = run.any_plan.device
        choices = [name for name in self._devices() if wanted in ("auto", name.partition(":")[0])]
        while not run.request() and (not self._ticket or run.tickets(self._ticket)):
            self._keep_places()
            if device := self._claim(run, choices or [wanted]):
                return device
            watch(run.status())
            time.sleep(POLL_SECONDS)
        return None

    def _keep_places(self) -> None:
        """Should this process die, its waiting runs fall silent and show as interrupted."""
        with self._lock:
            if time.time() - self._last_beat > SILENCE_SECONDS / 6:
                self._last_beat = time.time()
                for run in self._waiting:
                    run.beat()

    def _owns(self, run: Run) -> bool:
        return not self._ticket or take_ticket(run, self._ticket)

    def _claim(self, run: Run, choices: list[str]) -> str | None:
        with self._lock:
            free = [name for name in choices if name not in self._busy.values()]
            if not free or self._waiting[:1] != [run]:
                return None
            self._busy[run] = free[0]
            self._waiting.pop(0)
            return free[0]
