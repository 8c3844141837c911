"""What a classifier says about some images, and what follows from it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from helagui.core.data.layouts.folders import DOUBTFUL, UNKNOWN

DOUBTFUL_BELOW = 0.7
KEEP = 0.95
"""The share of known images that the unknown test aims to keep, unless told otherwise."""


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
        parts = zip(self.labels, self.known, self.confidence >= DOUBTFUL_BELOW, strict=True)
        return [(name if sure else DOUBTFUL) if known else UNKNOWN for name, known, sure in parts]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {file: row for row, file in enumerate(self.files)}

    def overruled(self, given: Mapping[str, str]) -> "Predictions":
        """With a person's labels in place of these, and added to them. '' means none of these."""
        columns = {name: column for column, name in enumerate(self.classes)}
        given = {f: n for f, n in given.items() if n in columns or (not n and f in self.rows)}
        given = {file: name for file, name in given.items() if file not in self.skipped}
        if not given:
            return self
        files = self.files + [file for file in given if file not in self.rows]
        added = (0, len(files) - len(self.files))
        shares, known = np.pad(self.probabilities, (added, (0, 0))), np.pad(self.known, added)
        for row, file in enumerate(files):
            if file in given:
                known[row] = given[file] in columns
                if known[row]:
                    shares[row] = np.arange(len(columns)) == columns[given[file]]
        novelty = None if self.novelty is None else np.pad(self.novelty, added)
        return Predictions(self.classes, files, shares, known, self.skipped, novelty, set(given))

    def against(self, answers: Mapping[str, str]) -> dict[str, tuple[str, str]]:
        """What was predicted, and what a person said, of each image that has both."""
        rows = {file: self.rows[file] for file in answers if file in self.rows}
        return {f: (self.labels[r] * bool(self.known[r]), answers[f]) for f, r in rows.items()}

    def label_next(self, count: int = 12, excluding: Collection[str] = ()) -> list[str]:
        """The closest calls, spread over the pairs of classes that they fall between.

        Unknown images come last: they are close calls only because no class suits them.
        """
        pairs = np.argsort(-self.probabilities, axis=1)[:, :2]
        first, second = np.take_along_axis(self.probabilities, pairs, axis=1).T
        odds = np.log(first / (second + 1e-30)) + 100 * ~self.known
        asked: Counter[frozenset[int]] = Counter()
        ranked = []
        for row in np.argsort(odds, kind="stable")[: 20 * count + len(excluding)]:
            if self.files[row] not in excluding:
                pair = frozenset(pairs[row].tolist())
                ranked.append((odds[row] + 0.5 * asked[pair], self.files[row]))
                asked[pair] += 1
        return [file for _, file in sorted(ranked)[:count]]
