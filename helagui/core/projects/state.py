"""What a project's files hold."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import Field, field_validator

from helagui.core.base.records import Record
from helagui.core.classify.predictions import KEEP
from helagui.core.data.sources import Source

FILE = "project.json"
NONE_OF_THESE = ""


class Example(Record):
    file: str
    """The project's own copy, as images/HASH/NAME."""
    origin: str = ""
    """The image that it was copied from, which is then no longer shown as a query."""

    @field_validator("file")
    @classmethod
    def _stays_inside(cls, file: str) -> str:
        if Path(file).parts[:1] != ("images",) or ".." in Path(file).parts:
            raise ValueError("it must lie in the project's images folder")
        return file


class Labels(Record):
    """What undo and redo move between."""

    classes: dict[str, tuple[Example, ...]] = Field(default_factory=dict)
    queries: str = Field("", pattern="^[0-9a-f]*$")
    """Names the list of queries, which can be long and so has a file of its own."""
    answers: dict[str, str] = Field(default_factory=dict)
    """Blind labels of random queries, for measuring accuracy. They never join the support set."""
    rejected: tuple[str, ...] = ()
    """Queries that the user has said are in none of the classes."""
    landmarks: dict[str, str] = Field(default_factory=dict)
    """Hashes of some labelled queries, which tell their folder from another with the same names."""

    def unlabelled(self, files: Iterable[str]) -> list[str]:
        """Those of some queries that have not joined a class."""
        taken = {key for own in self.classes.values() for e in own for key in (e.origin, e.file)}
        return [file for file in files if file not in taken]


class Queries(Record):
    files: tuple[str, ...] = ()


def queries_file(project: Path, key: str) -> Path:
    return project / "queries" / f"{key}.json"


def read_queries(project: Path, key: str) -> tuple[str, ...]:
    return Queries.read(queries_file(project, key)).files if key else ()


class Choices(Record):
    data: Source | None = None
    encoder: str = ""
    head: str = ""
    mask: str = "none"
    keep: float = Field(KEEP, gt=0, le=1)
    followed: tuple[str, ...] = ()
    """Run and sweep folders elsewhere, shown with the project's own."""

    def within(self, project: Path) -> "Choices":
        """With the full path of the encoder, if that is one of the project's runs."""
        own = self.encoder.startswith("runs/")
        return self.but(encoder=str(project / self.encoder)) if own else self


class State(Record):
    choices: Choices = Choices()
    labels: Labels = Labels()
