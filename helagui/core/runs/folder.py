"""The run folder, which is the only interface to a training run, wherever that runs."""

import json
import os
import re
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from helagui.core.base.errors import UserError
from helagui.core.base.files import replacing, require_free
from helagui.core.data.sources import Source
from helagui.core.runs.improvements import ImprovePlan, Material
from helagui.core.runs.records import GivenName, Plan, Status, read_plan, refuse_newer

HEARTBEAT_SECONDS, SILENCE_SECONDS, STARTING_SECONDS = 2, 90, 180
_MATERIAL = "learnt-from.json"
_OWN_FOLDERS = ("epochs", "results", "cluster")
_OWN_FILES = re.compile(
    r"status\.json|events\.jsonl|output\.log|(best|learnt|checkpoint)\.safetensors"
    r"|learnt-from\.json|lock|heartbeat|stop|cancel|ticket-[0-9a-f]{12}|epochs/\d{4,}\.npz"
    r"|name\.json|results/names\.json"
    r"|cluster/\.submission_file_[0-9a-f]{32}\.sh"
    r"|cluster/(job|\d+(_\d+)?_(submission\.sh|(submitted|result)\.pkl|log\.(out|err)))"
)
_LEFTOVERS = re.compile(r"((epochs|results)/)?\.[0-9a-f]{12}\.part\.(json|npz|safetensors)")
"""Of writes that a crash cut short."""


@dataclass(frozen=True)
class Run:
    path: Path

    @classmethod
    def create(
        cls, path: Path, plan: Plan | ImprovePlan, material: Material | None = None
    ) -> "Run":
        run, plan = cls(path.absolute()), plan.but(created=time.time())
        if (path / "run.json").exists():
            cls.open(path)
            raise UserError(f"{path} already holds a run. Pass --resume, or choose another name.")
        if path.exists() and not path.is_dir():
            raise UserError(f"{path} is a file. Choose another name for the run's folder.")
        require_free(path)
        # A folder that the user made stays, as they may work in it or have linked it elsewhere.
        with nullcontext(path) if path.is_dir() else replacing(run.path) as folder:
            if material:
                stored = material.with_refs(lambda ref: ref.removeprefix(run._project))
                stored.save(folder / _MATERIAL)
            plan.save(folder / "run.json")
        return run

    @classmethod
    def open(cls, path: Path) -> "Run":
        """Refuses another program's run.json, and a later helagui's."""
        if not (path / "run.json").is_file():
            raise UserError(f"{path} is not a run: it has no run.json.")
        read_plan(path / "run.json")
        return cls(path.absolute())

    def refuse_newer(self) -> None:
        refuse_newer(self.path / "run.json", Plan)
        refuse_newer(self.path / "status.json", Status)

    def delete(self, results: Iterable[Path]) -> None:
        """What a run writes, with these files of its results. The folder goes if that was all."""
        self._require_writable()
        if self.status().is_going:
            raise UserError(f"{self.name} is being trained. Stop it first.")
        for path in (*results, *self._files(_OWN_FILES), *self._files(_LEFTOVERS)):
            path.unlink(missing_ok=True)
        (self.path / "run.json").unlink()  # Last, so that a deletion cut short can be repeated.
        for folder in (*(self.path / name for name in _OWN_FOLDERS), self.path):
            with suppress(OSError):
                folder.rmdir()

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def any_plan(self) -> Plan | ImprovePlan:
        return read_plan(self.path / "run.json")

    @property
    def is_improvement(self) -> bool:
        return (self.path / _MATERIAL).exists()

    @property
    def plan(self) -> Plan:
        if not isinstance(plan := self.any_plan, Plan):
            raise UserError(f"{self.name} is an Improve run. Use `helagui improve` for it.")
        return plan

    @property
    def improvement(self) -> ImprovePlan:
        if not isinstance(plan := self.any_plan, ImprovePlan):
            raise UserError(f"{self.name} is not an Improve run. Use `helagui train` for it.")
        return plan

    @property
    def material(self) -> Material:
        stored = Material.read(self.path / _MATERIAL)
        return stored.with_refs(lambda ref: os.path.join(self._project, ref))

    @property
    def _project(self) -> str:
        """The start of the paths that move with a project's run; empty for any other run."""
        return f"{self.path.parent.parent}{os.sep}" if self.path.parent.name == "runs" else ""

    @property
    def given_name(self) -> GivenName:
        try:
            return GivenName.read(self.path / "name.json")
        except (OSError, UserError):
            return GivenName()

    def rename(self, name: str) -> None:
        """In lists, plots and tables. The folder stays, as results and projects point to it."""
        self._require_writable()
        refuse_newer(self.path / "name.json", GivenName)
        GivenName.now(name).save(self.path / "name.json")

    def replan(self, **changes: Any) -> None:
        self.plan.but(**changes).save(self.path / "run.json")

    def relink(self, source: Source) -> None:
        """If the run's data has gone, look at this place instead. Resuming checks the images."""
        if self.is_improvement:
            return
        own = self.plan.data
        if own.root and source.root and not Path(own.root).exists():
            self.replan(data=own.but(root=source.root))

    @property
    def weights(self) -> Path:
        return self.path / ("learnt.safetensors" if self.is_improvement else "best.safetensors")

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def events(self) -> Path:
        return self.path / "events.jsonl"

    @property
    def output(self) -> Path:
        return self.path / "output.log"

    def snapshot(self, epoch: int) -> Path:
        return self.path / "epochs" / f"{epoch:04}.npz"

    def snapshots(self) -> list[Path]:
        return sorted(self.path.glob("epochs/[0-9]*.npz"))

    def status(self) -> Status:
        """What the run last said, unless it has since died."""
        status = self._said()
        if status.state == "running" and not self._alive(status):
            status = self._said()  # It may have ended properly just now.
            if status.state == "running":
                return status.but(state="interrupted", message="Its process ended. Resume it.")
        elif (
            status.is_going
            and status.state == "queued"
            and self._age("status.json") > STARTING_SECONDS
        ):
            return status.but(state="interrupted", message="It did not start. Resume it.")
        elif status.state == "queued" and not status.host and self._abandoned():
            return status.but(state="interrupted", message="Its queue ended. Resume it.")
        return status

    def say(self, **changes: Any) -> None:
        refuse_newer(self.path / "status.json", Status)
        self._said().but(**changes).save(self.path / "status.json")

    def ask(self, request: Literal["stop", "cancel"]) -> None:
        """Stop validates and saves first; cancel ends at once, keeping the last checkpoint."""
        (self.path / request).touch()

    def request(self) -> str | None:
        return next((name for name in ("cancel", "stop") if (self.path / name).exists()), None)

    def clear_requests(self) -> None:
        for name in ("cancel", "stop"):
            (self.path / name).unlink(missing_ok=True)

    def beat(self) -> None:
        """Show that some process is training it, or is keeping its place in a queue."""
        with suppress(OSError):
            (self.path / "heartbeat").touch()

    def tickets(self, ticket: str = "") -> list[Path]:
        return list(self.path.glob(f"ticket-{ticket or '*'}"))

    def log(self, **event: Any) -> None:
        # The line break comes first, so that a line cut off by a crash spoils no other.
        with self.events.open("a") as file:
            file.write("\n" + json.dumps(event))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Be the run's one writer, and keep its heartbeat going."""
        self._require_writable()
        lock, ended = self._lock(), threading.Event()
        try:
            lock.acquire(timeout=2)
        except Timeout:
            raise UserError(f"{self.path} is already being trained.") from None

        def beat() -> None:
            while not ended.wait(HEARTBEAT_SECONDS):
                self.beat()

        heart = threading.Thread(target=beat, daemon=True)
        try:
            for leftover in self._files(_LEFTOVERS):
                leftover.unlink()
            self.beat()
            self.say(state="running", message="Starting", host=socket.gethostname())
            heart.start()
            yield
        finally:
            ended.set()
            self.clear_requests()
            lock.release()

    def _require_writable(self) -> None:
        Run.open(self.path).refuse_newer()

    def _files(self, names: re.Pattern[str]) -> list[Path]:
        inner = [path for name in _OWN_FOLDERS for path in self.path.glob(f"{name}/*")]
        return [
            path
            for path in (*self.path.iterdir(), *inner)
            if names.fullmatch(path.relative_to(self.path).as_posix()) and path.is_file()
        ]

    def _age(self, name: str) -> float:
        return time.time() - (self.path / name).stat().st_mtime

    def _abandoned(self) -> bool:
        """A run with a ticket is taken up by the next window, and one never queued has no beat."""
        with suppress(FileNotFoundError):
            return not self.tickets() and self._age("heartbeat") > SILENCE_SECONDS
        return False

    def _lock(self) -> FileLock:
        return FileLock(self.path / "lock")

    def _said(self) -> Status:
        try:
            return Status.read(self.path / "status.json")
        except FileNotFoundError:
            return Status()
        except UserError:
            return Status(state="interrupted", message="Its status was lost. Resume it.")

    def _alive(self, status: Status) -> bool:
        try:
            if not status.is_local:  # Locks may not reach across machines.
                return self._age("heartbeat") < SILENCE_SECONDS
            with self._lock().acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:
            return False


def runs_below(folder: Path) -> list[Run]:
    """The runs in a folder and in its sweeps, by name."""
    plans = [
        *folder.glob("run.json"),
        *folder.glob("[!.]*/run.json"),
        *folder.glob("*/[!.]*/run.json"),
    ]
    return [Run(plan.parent) for plan in sorted(plans)]
