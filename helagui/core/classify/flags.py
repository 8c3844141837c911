"""What can look wrong with an example."""

from enum import Enum
from typing import NamedTuple

from helagui.core.images.loading import display_name


class Kind(Enum):
    MISLABELLED = "Looks more like {label}"
    STRAY = "Unlike the rest of {label}"
    COPY = "A copy of {twin} in {label}"
    NEAR_COPY = "Nearly a copy of {twin} in {label}"


class Flag(NamedTuple):
    kind: Kind
    label: str
    """The class that it resembles, strays from, or has a copy in."""
    twin: str = ""

    def __str__(self) -> str:
        return self.kind.value.format(label=self.label, twin=display_name(self.twin))
