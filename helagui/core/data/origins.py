"""Which files a data set was read from, and how it was divided. A `Source` can also open them."""

from pathlib import Path
from typing import Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from helagui.core.base.files import valid_text
from helagui.core.base.records import Record
from helagui.core.data.catalogue import title
from helagui.core.data.splits import Split

FIRST_READING, CURRENT_READING = 1, 2


class Origin(Record):
    name: str = ""
    """A name from the catalogue; empty for a user's own files."""
    root: str = ""
    split_seed: int | None = Field(None, ge=0)
    """Draws a new class split, even for a set that has its own."""
    moved: dict[str, Split] = Field(default_factory=dict)
    """Classes that the user has put in another split."""
    per_class: int | None = Field(None, ge=1)
    reading: int = Field(CURRENT_READING, ge=FIRST_READING, le=CURRENT_READING)
    """Which images and split the files give. Runs and results in format 1 have the first."""

    @model_serializer(mode="wrap")
    def _without_current_reading(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A project names no reading, and so follows every correction."""
        values: dict[str, Any] = dump(self)
        if self.reading == CURRENT_READING:
            values.pop("reading", None)
        return values

    @property
    def title(self) -> str:
        return title(self.name) if self.name else valid_text(Path(self.root).stem)

    def has_images_of(self, other: "Origin | None") -> bool:
        """The same files, however their classes are split."""
        return other is not None and (self.name, self.root) == (other.name, other.root)
