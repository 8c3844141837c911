"""What a project's files hold."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from helagui.core.base.records import Record
from helagui.core.classify.predictions import DOUBTFUL_BELOW
from helagui.core.projects.choices import Choices

FILE = "project.json"
NONE_OF_THESE = ""
KEY_LENGTH = 16
"""How much of a content hash names a picture, or a part of the list of queries."""
Keys = tuple[Annotated[str, Field(pattern="^[0-9a-f]+$")], ...]
"""Names the parts of a list of queries, each of which has a file of its own."""


class Example(Record):
    file: str
    """The project's own copy, as images/KEY/NAME."""
    origins: tuple[str, ...] = ()
    """The images that it was copied from. Any that is a query has thereby been labelled."""
    group: str = ""
    picked: bool | None = False
    """Whether it was labelled with its prediction in sight. Format 1 did not say."""

    @field_validator("file")
    @classmethod
    def _stays_inside(cls, file: str) -> str:
        parts = Path(file).parts
        if parts[:1] != ("images",) or len(parts) < 2 or ".." in parts:
            raise ValueError("it must lie in the project's images folder")
        return file

    @property
    def key(self) -> str:
        return self.file.split("/")[1]


class Labels(Record):
    """What undo and redo move between."""

    classes: dict[str, tuple[Example, ...]] = Field(default_factory=dict)
    queries: Keys = ()
    """The batch that is open."""
    other_batches: tuple[Keys, ...] = ()
    open_batch: int = Field(0, ge=0)
    """How many of the other batches came before it."""
    answers: dict[str, str] = Field(default_factory=dict)
    """Blind labels of random queries, for measuring accuracy. They never join the support set."""
    drawn: tuple[str, ...] = ()
    """Those of the answers that were asked for in the blind check's own order."""
    tests: dict[str, str] = Field(default_factory=dict)
    """The images that a dropped folder or table set aside for testing, with their classes."""
    rejected: tuple[str, ...] = ()
    """Queries that the user has said are in none of the classes."""
    confirmed: dict[str, str] = Field(default_factory=dict)
    """Predictions that the user passed a page at a time. They neither teach nor measure."""
    landmarks: dict[str, str] = Field(default_factory=dict)
    """The keys of labelled images that are not examples, which tell them under any name."""
    dismissed: tuple[str, ...] = ()
    """The examples that the user has looked at and does not want flagged."""

    @property
    def batches(self) -> tuple[Keys, ...]:
        others, place = self.other_batches, self.open_batch
        return (*others[:place], self.queries, *others[place:])


class Review(Record):
    """How the user looks over the queries."""

    doubtful_below: float = Field(DOUBTFUL_BELOW, ge=0, le=1)
    """The confidence under which an image is set aside; 0 sorts everything."""
    thumbnail: int = Field(104, ge=16, le=512)
    """Pixels a side."""


class State(Record):
    FORMAT = 2
    choices: Choices = Choices()
    labels: Labels = Labels()
    review: Review = Review()

    @classmethod
    def upgraded(cls, values: dict[str, Any], version: int) -> dict[str, Any]:
        """In format 1, the queries were in one part, and an example had at most one origin."""
        if version == 1 and (labels := values.get("labels")):
            labels["queries"] = [labels["queries"]] if labels.get("queries") else []
            for examples in labels.get("classes", {}).values():
                for example in examples:
                    origin = example.pop("origin", "")
                    example.update(origins=[origin] if origin else [], picked=None)
        return values
