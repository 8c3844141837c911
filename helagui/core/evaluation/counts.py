"""How many images there are of each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Count(NamedTuple):
    estimate: float
    low: int | None
    high: int | None
    """With `low`, a 95% interval. Both are None for a count that is uncorrected."""
    uncorrected: int
    """By the user's own labels, and the model's answers for the rest."""


@dataclass(frozen=True, eq=False)
class Counts:
    """Of a pile or a part of it. Each array has the classes in order, and then no class."""

    names: Sequence[str]
    uncorrected: np.ndarray
    estimates: np.ndarray
    limits: tuple[np.ndarray, np.ndarray] | None
    answers: int
    """How many blind answers corrected them."""
    labelled: int
    """How many images a person has labelled, blind or not."""

    @property
    def images(self) -> int:
        return int(self.uncorrected.sum())

    @property
    def is_corrected(self) -> bool:
        """Whether blind answers bear on them, or else a person has labelled every image."""
        return self.limits is not None

    @cached_property
    def classes(self) -> dict[str, Count]:
        return {name: self._count(column) for column, name in enumerate(self.names)}

    @property
    def no_class(self) -> Count:
        return self._count(-1)

    def _count(self, column: int) -> Count:
        low, high = (int(ends[column]) for ends in self.limits) if self.limits else (None, None)
        estimate = round(float(self.estimates[column]), 1)
        return Count(estimate, low, high, int(self.uncorrected[column]))
