"""Counting a pile: exactly where a person has labelled it, and by estimate elsewhere.

Only a random sample may correct the model. The labels that a user gave with the predictions in
sight are mostly of hard images, so they count for themselves and stand for no others.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from helagui.core.classify.held_out_scores import held_out_scores
from helagui.core.classify.scene import Scene
from helagui.core.classify.scores import UNSCORED, Ranked
from helagui.core.evaluation.counts import Count, Counts
from helagui.core.evaluation.strata import STRATA, Strata, stratum
from helagui.core.images.refs import Refs

UNLABELLED = -1
UNKNOWN_CHANCE = 0.5
"""That an image which is unlike every class really has none."""
MODEL_WORTH, PILE_WORTH = 1, 5
"""In answers: the model's word in an estimate for the pile, and the pile's in one for a group."""


class Images(NamedTuple):
    """A row for each. A class is a number, and the one after the last is no class."""

    said: np.ndarray
    """By a person, or UNLABELLED."""
    is_sampled: np.ndarray
    guess: np.ndarray
    candidates: np.ndarray
    """(N, 3): the likeliest two classes, and no class."""
    chances: np.ndarray
    """(N, 3): of each candidate."""

    @property
    def labels(self) -> np.ndarray:
        """A person's, or else the model's."""
        return np.where(self.said == UNLABELLED, self.guess, self.said)

    def only(self, chosen: np.ndarray) -> "Images":
        return Images(*(column[chosen] for column in self))


@dataclass(frozen=True, eq=False)
class Census:
    classes: Sequence[str]
    files: Refs
    """Those that were classified or labelled."""
    images: Images

    @classmethod
    def of_scene(
        cls,
        scene: Scene,
        given: Mapping[str, str],
        sample: Mapping[str, str],
        confirmed: Collection[str] = (),
    ) -> "Census":
        """`given` is every label by a person, and `sample` the blind ones that are a random sample.

        Those that were only `confirmed` with their page may be wrong, so the sample corrects them
        too. A copy of an example counts as labelled, and in the sample it is scored as held out.
        """
        examples, hash_of = scene.examples, scene.features.hash_of
        names = [examples.classes[label] for label in examples.labels.tolist()]
        taught = dict(zip(examples.hashes, names, strict=True))
        copies = {ref: taught[key] for ref in scene.queries if (key := hash_of(ref)) in taught}
        scores = held_out_scores(scene, [ref for ref in sample if ref in copies])
        labels = copies | dict(given)
        ranked = Ranked(scene.queries, scores, scene.classifier.threshold, labels)
        return cls.of(ranked, sample, confirmed)

    @classmethod
    def of(
        cls, ranked: Ranked, sample: Mapping[str, str], confirmed: Collection[str] = ()
    ) -> "Census":
        """For scores by a classifier that has not learnt from the `sample`."""
        queries, scores = ranked.queries, ranked.scores.grown(len(ranked.queries.table))
        rows, no_class = queries.rows, len(scores.classes)
        numbers = {name: number for number, name in enumerate([*scores.classes, ""])}
        labels = {**ranked.given, **sample}
        labelled = queries.table.find(labels)
        said = np.full(len(queries.table), UNLABELLED)
        said[labelled.rows] = [numbers.get(labels[ref], no_class) for ref in labelled]
        best, first = scores.best[rows], scores.confidence[rows]
        is_scored, is_unknown = best != UNSCORED, scores.novelty[rows] > ranked.threshold
        none = np.where(is_unknown, UNKNOWN_CHANCE, 0)
        said, is_confirmed = said[rows], queries.among(confirmed) & ~queries.among(sample)
        guess = np.where(is_confirmed, said, np.where(is_unknown, no_class, best))
        images = Images(
            np.where(is_confirmed, UNLABELLED, said),
            queries.among(sample) & is_scored,
            guess,
            np.c_[best, scores.second[rows], np.full(len(rows), no_class)],
            np.c_[first * (1 - none), first * np.exp(-scores.odds[rows]) * (1 - none), none],
        )
        is_counted = is_scored | (images.said != UNLABELLED)
        return cls(scores.classes, queries[is_counted], images.only(is_counted))

    @cached_property
    def total(self) -> Counts:
        return self._counts(self.images, self._model_rates, MODEL_WORTH)

    def by_group(self, groups: Sequence[str]) -> dict[str, Counts]:
        """`groups` names one for each of `files`. An interval rests on its group's own answers."""
        members = defaultdict(list)
        for place, group in zip(range(len(self.files)), groups, strict=True):
            members[group].append(place)
        if len(members) == 1:
            return dict.fromkeys(members, self.total)
        rates = self._strata(self.images).rates(self._model_rates, MODEL_WORTH)
        return {
            group: self._counts(self.images.only(np.array(places)), rates, PILE_WORTH)
            for group, places in sorted(members.items())
        }

    @cached_property
    def errors_left(self) -> Count:
        """How many unlabelled images have the wrong answer. Uncorrected, it trusts the model."""
        unseen, seen = self._unseen_and_seen(self.images)
        doubts = self._doubts(unseen)
        expected = round(float(doubts.sum()))
        if len(unseen.guess) and not len(seen.guess):
            return Count(expected, None, None, expected)
        places, seen_places = stratum(doubts), stratum(self._doubts(seen))
        strata = Strata(
            np.bincount(places, minlength=STRATA),
            np.bincount(seen_places, minlength=STRATA),
            np.bincount(seen_places[seen.guess != seen.said], minlength=STRATA),
        )
        model_rates = np.bincount(places, doubts, STRATA) / np.maximum(strata.unseen, 1)
        estimate = round(float(strata.unseen @ strata.rates(model_rates, MODEL_WORTH)))
        low, high = map(int, strata.interval())
        return Count(estimate, min(low, estimate), max(high, estimate), expected)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Of the sample: a row for each answer, and a column for each of the model's."""
        seen = self.images.only(self.images.is_sampled)
        return self._table(seen.said, seen.guess, len(self.classes) + 1)

    @cached_property
    def _model_rates(self) -> np.ndarray:
        """The share of each class's strata that the model gives to it."""
        unseen, _ = self._unseen_and_seen(self.images)
        return self._tally(unseen, unseen.guess) / np.maximum(self._sizes(unseen), 1)

    def _counts(self, images: Images, expected: np.ndarray, worth: float) -> Counts:
        is_labelled, width = images.said != UNLABELLED, len(self.classes) + 1
        known = np.bincount(images.said[is_labelled], minlength=width)
        plain = np.bincount(images.labels, minlength=width)
        answers, left = int(images.is_sampled.sum()), int((~is_labelled).sum())
        counts = Counts(self.classes, plain, plain, None, answers, int(known.sum()))
        if not left:
            return replace(counts, limits=(known, known))
        if not answers:
            return counts
        strata = self._strata(images)
        rest = (strata.unseen * strata.rates(expected, worth)).sum(-1)
        rest *= left / rest.sum()  # Each class is estimated apart, but together they are the pile.
        low, high = strata.interval()
        limits = known + np.minimum(low, np.floor(rest)), known + np.maximum(high, np.ceil(rest))
        return replace(counts, estimates=known + rest, limits=limits)

    def _strata(self, images: Images) -> Strata:
        unseen, seen = self._unseen_and_seen(images)
        return Strata(self._sizes(unseen), self._sizes(seen), self._tally(seen, seen.said))

    def _sizes(self, images: Images) -> np.ndarray:
        """Of each class's strata. An image is in the lowest wherever it is no candidate."""
        sizes = self._table(images.candidates.ravel(), stratum(images.chances.ravel()), STRATA)
        sizes[:, 0] = len(images.guess) - sizes[:, 1:].sum(1)
        return sizes

    def _tally(self, images: Images, labels: np.ndarray) -> np.ndarray:
        """How many images with each label lie in each of that class's strata."""
        return self._table(labels, stratum(self._chances_of(images, labels)), STRATA)

    def _table(self, labels: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
        cells = np.bincount(labels * width + columns, minlength=(len(self.classes) + 1) * width)
        return cells.reshape(-1, width)

    def _doubts(self, images: Images) -> np.ndarray:
        return 1 - self._chances_of(images, images.guess)

    @staticmethod
    def _chances_of(images: Images, labels: np.ndarray) -> np.ndarray:
        return images.chances.sum(1, where=images.candidates == labels[:, None])

    @staticmethod
    def _unseen_and_seen(images: Images) -> tuple[Images, Images]:
        return images.only(images.said == UNLABELLED), images.only(images.is_sampled)
