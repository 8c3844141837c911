"""What a user has chosen for a project, apart from its labels."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field

from helagui.core.base.records import Record
from helagui.core.classify.predictions import KEEP
from helagui.core.data.sources import Source
from helagui.core.images.image_options import ImageOptions

MOST_EARLIER = 12


class Choices(Record):
    data: Source | None = None
    earlier_data: tuple[Source, ...] = ()
    """Other data sets that were open, the latest first, each with its split and its options."""
    encoder: str = ""
    head: str = ""
    mask: str = "none"
    keep: float = Field(KEEP, gt=0, le=1)
    images: ImageOptions = ImageOptions()
    followed: tuple[str, ...] = ()
    """Run and sweep folders elsewhere, shown with the project's own."""

    def changed(self, **changes: Any) -> "Choices":
        """A data set that another replaces is remembered, unless it has only moved."""
        new = self.but(**changes)
        known = filter(None, (self.data, *self.earlier_data))
        others = [source for source in known if not (new.data and _is_now(source, new.data))]
        return new.but(earlier_data=others[:MOST_EARLIER])

    def within(self, project: Path) -> "Choices":
        """With the full path of the encoder, if that is one of the project's runs."""
        own = self.encoder.startswith("runs/")
        return self.but(encoder=str(project / self.encoder)) if own else self


def _is_now(earlier: Source, source: Source) -> bool:
    has_moved = earlier.title == source.title and not os.path.exists(earlier.root)
    return has_moved or earlier.has_images_of(source)
