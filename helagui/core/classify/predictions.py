"""What a classifier says about some images, and what follows from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from helagui.core.data.layouts.folders import DOUBTFUL, UNKNOWN
from helagui.core.images.identity import digests
from helagui.core.images.refs import real_places

DOUBTFUL_BELOW = 0.7
KEEP = 0.95
"""The share of known images that the unknown test aims to keep, unless told otherwise."""
LIKE, UNLIKE = "like these", "unlike these"
"""The two answers of a classifier with one class."""


class Given(NamedTuple):
    """A label that a person gave to a file."""

    label: str
    """'' for none of the classes."""
    key: str = ""
    """The start of the hash of what they saw, if that is known."""

    def is_of(self, digest: str) -> bool:
        """A camera reuses its names, and next week's picture must not get this week's label."""
        return not digest or digest.startswith(self.key)


@dataclass(frozen=True, eq=False)
class Predictions:
    classes: Sequence[str]
    files: list[str]
    probabilities: np.ndarray
    """(files, classes)"""
    known: np.ndarray
    """(files,): False for an image unlike every class."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each file that is not in `files` could not be read."""
    novelty: np.ndarray | None = None
    """(files,): how unlike every class each is."""
    by_user: Collection[str] = ()
    """The files whose class a person chose."""
    before_user: "Predictions | None" = None
    """The model's own answers, where a person's labels have replaced some."""
    doubtful_below: float = DOUBTFUL_BELOW
    """The confidence that sorting asks for. At 0 it sorts every known image."""

    @classmethod
    def joined(
        cls, classes: Sequence[str], parts: Sequence["Predictions"], skipped: dict[str, str]
    ) -> "Predictions":
        return cls(
            classes,
            [file for part in parts for file in part.files],
            np.concatenate([np.empty((0, len(classes))), *(p.probabilities for p in parts)]),
            np.concatenate([np.empty(0, bool), *(part.known for part in parts)]),
            dict(skipped),
            np.concatenate([np.empty(0), *(p.novelty for p in parts if p.novelty is not None)]),
        )

    @cached_property
    def labels(self) -> list[str]:
        """The nearest class of each image, known or not."""
        return [self.classes[best] for best in self.probabilities.argmax(1).tolist()]

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(1)

    @cached_property
    def sorted_as(self) -> list[str]:
        """Each image's class, unless it is unknown or its confidence is low."""
        parts = zip(self.labels, self.known, self.confidence >= self.doubtful_below, strict=True)
        return [(name if sure else DOUBTFUL) if known else UNKNOWN for name, known, sure in parts]

    @cached_property
    def answers(self) -> list[str]:
        """Each image's class however doubtful, unless it is unknown."""
        return replace(self, doubtful_below=0).sorted_as

    @property
    def verdicts(self) -> list[str]:
        """For one class."""
        return [LIKE if known else UNLIKE for known in self.known]

    @property
    def by_model(self) -> "Predictions":
        return self.before_user or self

    @cached_property
    def rows(self) -> dict[str, int]:
        return {file: row for row, file in enumerate(self.files)}

    def overruled(self, given: Mapping[str, Given]) -> "Predictions":
        """With a person's labels in place of these, by whatever path a file was reached."""
        if not given:
            return self
        place = real_places()
        columns = {name: column for column, name in enumerate(self.classes)}
        places = {place(ref): said for ref, said in given.items() if said.label in ("", *columns)}
        labelled = {file: places[place(file)] for file in self.files if place(file) in places}
        shares, known, by_user = self.probabilities.copy(), self.known.copy(), set()
        for (file, said), found in zip(labelled.items(), digests(list(labelled)), strict=True):
            if said.is_of(found):
                by_user.add(file)
                known[self.rows[file]] = bool(said.label)
                if said.label:
                    shares[self.rows[file]] = np.arange(len(columns)) == columns[said.label]
        return replace(
            self, probabilities=shares, known=known, by_user=by_user, before_user=self.by_model
        )
