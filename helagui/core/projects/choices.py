"""What a user has chosen for a project, apart from its labels."""

from pathlib import Path

from pydantic import Field

from helagui.core.base.records import Record
from helagui.core.classify.predictions import KEEP
from helagui.core.data.sources import Source
from helagui.core.images.image_options import ImageOptions


class Choices(Record):
    data: Source | None = None
    encoder: str = ""
    head: str = ""
    mask: str = "none"
    keep: float = Field(KEEP, gt=0, le=1)
    images: ImageOptions = ImageOptions()
    followed: tuple[str, ...] = ()
    """Run and sweep folders elsewhere, shown with the project's own."""

    def within(self, project: Path) -> "Choices":
        """With the full path of the encoder, if that is one of the project's runs."""
        own = self.encoder.startswith("runs/")
        return self.but(encoder=str(project / self.encoder)) if own else self
