"""Which files a data set was read from, and how it was divided. A `Source` can also open them."""

from pathlib import Path
from typing import Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from helagui.core.base.files import valid_text
from helagui.core.data.catalogue import title
from helagui.core.data.labelling import Labelling
from helagui.core.data.splits import Split
from helagui.core.images.image_options import ImageOptions

FIRST_READING, CURRENT_READING = 1, 2


class Origin(Labelling):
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
    images: ImageOptions = ImageOptions()

    @model_serializer(mode="wrap")
    def _without_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A project names no reading, and so follows every correction.

        Nor is any later field written unless it is set, as this text is in the names of sweeps.
        """
        values: dict[str, Any] = dump(self)
        for name in ("reading", "images", *Labelling.model_fields):
            if getattr(self, name) == Origin.model_fields[name].default:
                values.pop(name, None)
        return values

    @property
    def title(self) -> str:
        return title(self.name) if self.name else valid_text(Path(self.root).stem)

    def has_images_of(self, other: "Origin | None") -> bool:
        """The same files, however their classes are split."""
        return other is not None and (self.name, self.root) == (other.name, other.root)
