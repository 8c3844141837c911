"""What a run is to do, and how far it has got."""

import json
import re
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from helagui import __version__
from helagui.core.base.errors import UserError
from helagui.core.base.files import patiently, valid_text
from helagui.core.base.progress import duration
from helagui.core.base.records import Record
from helagui.core.data.episodes import Protocol
from helagui.core.data.origins import FIRST_READING
from helagui.core.data.sources import Source
from helagui.core.runs.improvements import ImprovePlan
from helagui.core.runs.settings import Settings

State = Literal["queued", "running", "finished", "stopped", "cancelled", "failed", "interrupted"]
LONGEST_NAME = 120


class Plan(Record):
    FORMAT = 2

    data: Source
    settings: Settings
    evaluations: tuple[Protocol, ...] = ()
    """Made when the run ends."""
    label: str = ""
    """The title in its model file."""
    changed: tuple[str, ...] = ()
    """The settings that the user changed from the preset's."""
    fingerprint: str = ""
    """Of the data, set when training starts: a run resumes on the same images or not at all."""
    frozen_weights: str = ""
    """The hash of the file of an encoder that it adapts, likewise."""
    version: str = __version__
    created: float = 0

    @property
    def device(self) -> str:
        return self.settings.device

    @classmethod
    def upgraded(cls, values: dict[str, Any], version: int) -> dict[str, Any]:
        if "changed" not in values:  # Only the label listed them, as in 'quick (steps=9)'.
            values = values | {"changed": re.findall(r"([\w.]+)=", values.get("label", ""))}
        if version > 1:
            return values
        return values | {"data": values["data"] | {"reading": FIRST_READING}}


class GivenName(Record):
    """What the user calls a run or a method. An empty name stands for the usual one."""

    name: str = ""
    when: float = 0

    @classmethod
    def now(cls, typed: str) -> "GivenName":
        name = " ".join(valid_text(typed).split())
        if len(name) > LONGEST_NAME:
            raise UserError(f"A name can have at most {LONGEST_NAME} characters.")
        if re.search(r"[\x00-\x1f\x7f]", name):
            raise UserError("A name cannot hold control characters.")
        return cls(name=name, when=time.time())


class Position(Record):
    """How far a checkpoint had got, and the score and step of its best epoch."""

    FORMAT = 2

    step: int = 0
    best: float | None = None
    best_step: int | None = None
    trusted: bool = True
    """False for format 1, where `best` may come from a stop and not from an epoch."""

    @classmethod
    def upgraded(cls, values: dict[str, Any], version: int) -> dict[str, Any]:
        return values | {"trusted": False} if version == 1 else values


class Status(Record):
    state: State = "queued"
    message: str = ""
    host: str = ""
    """The machine that trains it, or the cluster job that is waiting to."""
    slot: str = ""
    """The device as torch names it."""
    device: str = ""
    step: int = 0
    steps: int = 0
    seconds_left: float | None = None
    best: float | None = None
    """The best validation accuracy so far, in percent."""

    @property
    def summary(self) -> str:
        """One line for a person, such as '4 min left, best validation 61.5%'."""
        parts = [self.message or self.state.capitalize()]
        if self.state == "running" and self.seconds_left is not None and not self.message:
            parts = [f"{duration(self.seconds_left)} left"]
        if self.best is not None and self.state != "failed":
            parts.append(f"best validation {self.best:.1f}%")
        return ", ".join(part.rstrip(".") if len(parts) > 1 else part for part in parts)

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    @property
    def is_going(self) -> bool:
        """Running, or launched on this machine and still loading torch."""
        return self.state == "running" or (self.state == "queued" and self.is_local)

    @property
    def is_pending(self) -> bool:
        return self.state in ("queued", "running")


def read_plan(path: Path) -> Plan | ImprovePlan:
    with suppress(ValueError, AttributeError):  # Plan has the words for a damaged file.
        if json.loads(patiently(path.read_bytes)).get("kind") == "improve":
            return ImprovePlan.read(path)
    return Plan.read(path)


def refuse_newer(path: Path, kind: type[Record]) -> None:
    """Refuse a JSON file of a later format. One that is missing, damaged or not ours passes."""
    try:
        text = path.read_bytes()
        is_newer = json.loads(text)["format"] > kind.FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        return
    if is_newer:
        kind.parse(text, path)  # It has the words for this.
