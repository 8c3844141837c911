"""What a classifier says about some images, and what follows from it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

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
        )

    @cached_property
    def labels(self) -> list[str]:
        """The nearest class of each image, known or not."""
        return [self.classes[best] for best in self.probabilities.argmax(1).tolist()]

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(1)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {file: row for row, file in enumerate(self.files)}

    def agreement(self, answers: Mapping[str, str]) -> tuple[int, int]:
        """How many of a person's labels are matched, out of how many. '' means none of these."""
        pairs = [(self.rows[file], label) for file, label in answers.items() if file in self.rows]
        said = [self.labels[row] if self.known[row] else "" for row, _ in pairs]
        return sum(guess == label for guess, (_, label) in zip(said, pairs, strict=True)), len(
            pairs
        )

    def label_next(self, count: int = 12, excluding: Collection[str] = ()) -> list[str]:
        """The closest calls, spread over the pairs of classes that they fall between."""
        pairs = np.argsort(-self.probabilities, axis=1)[:, :2]
        first, second = np.take_along_axis(self.probabilities, pairs, axis=1).T
        odds = np.log(first / (second + 1e-30))
        asked: Counter[frozenset[int]] = Counter()
        ranked = []
        for row in np.argsort(odds, kind="stable")[: 20 * count + len(excluding)]:
            if self.files[row] not in excluding:
                pair = frozenset(pairs[row].tolist())
                ranked.append((odds[row] + 0.5 * asked[pair], self.files[row]))
                asked[pair] += 1
        return [file for _, file in sorted(ranked)[:count]]
