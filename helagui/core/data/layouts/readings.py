"""The ways in which releases have read the same files. A run keeps the one that it began with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from helagui.core.data.dataset import Item
from helagui.core.data.labelling import Labelling
from helagui.core.data.layouts.aircraft import read_aircraft, read_aircraft_with_banners
from helagui.core.data.layouts.packed import FIRST_PACKED_LAYOUTS, PACKED_LAYOUTS, PackedLayout
from helagui.core.data.layouts.table_files import ENCODINGS, WESTERN_ENCODINGS
from helagui.core.data.origins import CURRENT_READING, FIRST_READING
from helagui.core.data.splits import SPLITS


@dataclass(frozen=True)
class Reading:
    packed_layouts: tuple[PackedLayout, ...]
    aircraft: Callable[[Path], list[Item]]
    split_tables: tuple[str, ...]
    """What a table of one split's images may be called, less its suffix."""
    encodings: tuple[str, ...]
    """That a label table may be in."""
    prefers_metadata: bool = False
    """Whether a table called metadata may overrule the folders."""
    labelling: Labelling = field(default_factory=Labelling)
    """What the user has said of these files."""

    def told(self, labelling: Labelling | None) -> "Reading":
        return replace(self, labelling=labelling) if labelling else self


CURRENT = Reading(
    PACKED_LAYOUTS,
    read_aircraft,
    (*SPLITS, "valid", "validation"),
    ENCODINGS,
    prefers_metadata=True,
)
FIRST = Reading(FIRST_PACKED_LAYOUTS, read_aircraft_with_banners, SPLITS, WESTERN_ENCODINGS)
READINGS = {FIRST_READING: FIRST, CURRENT_READING: CURRENT}
