"""What a classifier makes of each query, in brief: enough to show, count and rank them all."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from helagui.core.classify.predictions import DOUBTFUL_BELOW
from helagui.core.images.refs import Refs

UNSCORED, NO_CLASS = -2, -1
FURTHEST = 2
"""The greatest unlikeness that there can be, with one class."""


class Scores:
    """By row of a table of refs. One thread fills it while others read it."""

    def __init__(self, classes: Sequence[str], count: int) -> None:
        self.classes = classes
        self.best = np.full(count, UNSCORED, np.int32)
        self.second = np.zeros(count, np.int32)
        self.confidence, self.odds, self.novelty = np.zeros((3, count), np.float32)

    def grown(self, count: int) -> "Scores":
        """With room for so many rows: itself, if it has that."""
        if count <= len(self.best):
            return self
        grown = Scores(self.classes, count)
        for name in ("best", "second", "confidence", "odds", "novelty"):
            getattr(grown, name)[: len(self.best)] = getattr(self, name)
        return grown

    def fill(self, rows: np.ndarray, probabilities: np.ndarray, novelty: np.ndarray) -> None:
        each, best = np.arange(len(rows)), probabilities.argmax(1)
        others = probabilities.copy()
        others[each, best] = -1
        second = others.argmax(1)
        self.second[rows], self.novelty[rows] = second, novelty
        self.confidence[rows] = probabilities[each, best]
        runner_up = others[each, second].clip(0)  # With one class there is none.
        self.odds[rows] = np.log(probabilities[each, best] / (runner_up + 1e-30))
        self.best[rows] = best  # Last, as this marks the rows as scored.


class Guess(NamedTuple):
    nearest: str
    confidence: float
    known: bool
    novelty: float = 0

    @property
    def label(self) -> str:
        """'' for an image unlike every class."""
        return self.nearest if self.known else ""


@dataclass(frozen=True, eq=False)
class Ranked:
    """Scores under one unknown threshold, with the user's labels in their place.

    Making one costs nothing, and each question to it is a pass over a few arrays.
    """

    queries: Refs
    scores: Scores
    threshold: float
    given: Mapping[str, str]
    doubtful_below: float = DOUBTFUL_BELOW

    @property
    def is_one_class(self) -> bool:
        return len(self.scores.classes) == 1

    def at(self, threshold: float) -> "Ranked":
        """Under another threshold, without looking up the user's labels again."""
        moved = replace(self, threshold=threshold)
        vars(moved)["_given"] = self._given
        return moved

    def guess(self, ref: str) -> Guess | None:
        """The model's own, whatever the user said."""
        scores = self.scores
        row = self.queries.table.rows.get(ref, len(scores.best))
        if row >= len(scores.best) or scores.best[row] == UNSCORED:
            return None
        known = bool(scores.novelty[row] <= self.threshold)
        nearest = scores.classes[scores.best[row]]
        return Guess(nearest, float(scores.confidence[row]), known, float(scores.novelty[row]))

    def guesses(self, refs: Iterable[str]) -> dict[str, str]:
        return {ref: guess.label for ref in refs if (guess := self.guess(ref))}

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of each class, and under '' of the images in none."""
        totals = np.bincount(self._labels - UNSCORED, minlength=len(self.scores.classes) + 2)
        return dict(zip(["", *self.scores.classes], totals[1:].tolist(), strict=True))

    @property
    def doubtful_count(self) -> int:
        return int(self._doubtful.sum())

    def doubtful(self) -> Refs:
        return self._ordered(self._doubtful, self._confidence)

    def unknown(self) -> Refs:
        """The nearly known first; but with one class, the most unlike."""
        order = -self._novelty if self.is_one_class else self._novelty
        return self._ordered(self._labels == NO_CLASS, order)

    def most_unlike(self) -> Refs:
        return self._ordered(self.scores.best[self.queries.rows] != UNSCORED, -self._novelty)

    def members(self, name: str) -> Refs:
        """The least sure first."""
        if name not in self.scores.classes:
            return self.queries[:0]
        return self._ordered(self._labels == self.scores.classes.index(name), self._sureness)

    def unchecked(self) -> Refs:
        """Those with no label, class by class so that an odd one stands out, the surest first."""
        is_free = (self._labels != UNSCORED) & ~self.queries.among(self.given)
        order = np.where(self._labels == NO_CLASS, len(self.scores.classes), self._labels)
        return self._ordered(is_free, 2.0 * order - self._sureness)

    def label_next(self, count: int = 12) -> list[str]:
        """The closest calls, spread over the pairs of classes that they fall between.

        Unknown images come last: they are close calls only because no class suits them.
        """
        is_free = (self._labels != UNSCORED) & ~self.queries.among(self.given)
        rows, scores = self.queries.rows[is_free], self.scores
        odds = scores.odds[rows] + np.where(self._labels[is_free] == NO_CLASS, 100, 0)
        if self.is_one_class:
            odds = np.abs(scores.novelty[rows] - min(self.threshold, FURTHEST))
        closest = np.arange(len(rows))
        if len(rows) > 20 * count:
            closest = np.sort(np.argpartition(odds, 20 * count)[: 20 * count])
        asked: Counter[frozenset[int]] = Counter()
        ranked = []
        for place in closest[odds[closest].argsort(kind="stable")]:
            pair = frozenset((scores.best[rows[place]], scores.second[rows[place]]))
            ranked.append((odds[place] + 0.5 * asked[pair], self.queries.table.refs[rows[place]]))
            asked[pair] += 1
        return [ref for _, ref in sorted(ranked)[:count]]

    @cached_property
    def _given(self) -> tuple[list[int], list[int]]:
        """The positions that the user has labelled, and their classes."""
        numbers = {name: number for number, name in enumerate(self.scores.classes)} | {"": NO_CLASS}
        refs = [ref for ref, name in self.given.items() if name in numbers and ref in self.queries]
        return [self.queries.index(ref) for ref in refs], [numbers[self.given[ref]] for ref in refs]

    @cached_property
    def _labels(self) -> np.ndarray:
        labels = self.scores.best[self.queries.rows]
        labels[(self.scores.novelty[self.queries.rows] > self.threshold) & (labels >= 0)] = NO_CLASS
        labels[self._given[0]] = self._given[1]
        return labels

    @cached_property
    def _confidence(self) -> np.ndarray:
        confidence = self.scores.confidence[self.queries.rows]
        confidence[self._given[0]] = 1
        return confidence

    @property
    def _novelty(self) -> np.ndarray:
        return self.scores.novelty[self.queries.rows]

    @property
    def _sureness(self) -> np.ndarray:
        """In [0, 1]. With one class every confidence is 1, so the likeness stands in."""
        return 1 - self._novelty / FURTHEST if self.is_one_class else self._confidence

    @cached_property
    def _doubtful(self) -> np.ndarray:
        return (self._labels >= 0) & (self._confidence < self.doubtful_below)

    def _ordered(self, chosen: np.ndarray, values: np.ndarray) -> Refs:
        return self.queries[chosen][values[chosen].argsort()]
