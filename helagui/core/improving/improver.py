"""Improve itself, apart from any run folder: an episode of an evaluation uses it too."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from statistics import median

import torch
from torch import Tensor

from helagui.core.base.files import digest
from helagui.core.features.cards import Blueprint, Card, Ensemble
from helagui.core.features.encoder import Encoder
from helagui.core.features.improved import Learnt, Tensors, tuned
from helagui.core.images.image_options import ImageOptions
from helagui.core.improving import joining
from helagui.core.improving.confidence import Sharpness
from helagui.core.improving.joining import Member
from helagui.core.improving.lessons import BATCH, Lessons
from helagui.core.improving.tuner import WARM_UP, Tuner
from helagui.core.runs.improvements import Material, Recipe

MOST_STEPS_A_MINUTE = 30
"""So a faster machine gives the same result sooner."""
LEAST_TUNING = 0.25
"""The share of the minutes that tuning gets, however long encoding the examples took."""
SPARE = 0.1


class Improver:
    """Frozen features label the pile, which then helps to tune the first member."""

    def __init__(
        self, members: Sequence[Encoder], material: Material, recipe: Recipe, options: ImageOptions
    ) -> None:
        self.recipe, self.classes = recipe, list(material.classes)
        self._began, self._apart = time.monotonic(), 0.0
        first = members[0].prepared_for(material.examples, options)
        self.members = [own.with_preparation(first.preparation, options) for own in members]
        self.examples, self.pile = material.examples, list(material.pile)
        sizes = torch.tensor([len(refs) for refs in material.classes.values()])
        self.labels = torch.arange(len(sizes)).repeat_interleave(sizes)
        with self._off_the_clock():
            self.pile = [ref for part, _ in first.stream(self.pile, {}) for ref in part]
        weights = (joining.FIRST, joining.SECOND)
        self.frozen = list(map(Member, map(self._rows, self.members), weights))
        self.scores = joining.learn_scores(self.frozen, self.labels)
        pile = joining.side_by_side_units(self.frozen)[len(self.examples) :]
        self.lessons = Lessons.of(self.labels, self.scores(pile))

    @property
    def refs(self) -> list[str]:
        return self.examples + self.pile

    @cached_property
    def hashes(self) -> list[str]:
        return self.members[0].rows_with_digests(self.refs)[1]

    @property
    def fingerprint(self) -> str:
        """Of all that tuning depends on, but for the recipe."""
        encoders = (member.fingerprint for member in self.members)
        return digest(*encoders, str(self.labels.tolist()), *self.hashes)

    @property
    def seconds(self) -> float:
        """Spent so far, apart from encoding the pile."""
        return time.monotonic() - self._began - self._apart

    def tuner(self) -> Tuner | None:
        """None if the recipe gives it no time, or the encoder has nothing to tune."""
        recipe, first = self.recipe, self.members[0]
        if not (recipe.tunes and first.family.can_be_tuned):
            return None
        tuner = Tuner(first, self.refs, self.frozen[0].rows, self.lessons, recipe)
        return tuner if tuner.updates else None

    def tune(
        self, tuner: Tuner, start: int, steps: int | None
    ) -> Iterator[tuple[int, int | None, dict[str, float]]]:
        """After each step: how many are done, how many there will be, and what to plot.

        With no `steps`, the first few are timed to see how many the minutes hold.
        """
        number, times = start, []
        most = max(WARM_UP, round(MOST_STEPS_A_MINUTE * self.recipe.minutes))
        while steps is None or number < steps:
            began = time.monotonic()
            values = tuner.step(number, steps or most)
            times.append(time.monotonic() - began)
            number += 1
            if steps is None and number >= WARM_UP:
                steps = min(most, number + self._steps_left(median(times)))
            yield number, steps, values

    def learnt(self, tuner: Tuner | None = None, sharpness: Sharpness | None = None) -> Learnt:
        members, scores, first = self.frozen, self.scores, self.members[0]
        updates: Tensors = {}
        if tuner:
            updates = {name: value.detach().cpu() for name, value in tuner.updates.items()}
            members = [*members, Member(self._rows(tuned(first, updates)), joining.TUNED)]
            scores = joining.learn_scores(members, self.labels)
        readout = joining.readout(self.frozen, members, scores)
        blueprints = [own.card.blueprint for own in self.members]
        ensemble = Ensemble(
            members=(*blueprints, blueprints[0]) if tuner else tuple(blueprints),
            frozen=len(blueprints),
            widths=tuple(member.rows.shape[1] for member in members),
            classes=len(self.classes),
            views=first.preparation.view_count,
            sharpness=sharpness(readout([own.rows for own in members])) if sharpness else 1,
        )
        sources = dict.fromkeys(own.card.pretrained_on for own in self.members)
        card = Card(
            title=f"{first.card.title}, improved",
            blueprint=Blueprint(kind="improved", ensemble=ensemble),
            pretrained_on=" and ".join(filter(None, sources)),
            preparation=first.preparation,
        )
        return Learnt(card, self.members, updates, readout.state_dict())

    def _steps_left(self, step_seconds: float) -> int:
        """A step costs about what encoding a batch does, and the examples are encoded once more."""
        budget = 60 * self.recipe.minutes
        last_encoding = step_seconds * len(self.examples) / BATCH
        left = max((1 - SPARE) * budget - self.seconds - last_encoding, LEAST_TUNING * budget)
        return math.floor(left / step_seconds)

    def _rows(self, encoder: Encoder) -> Tensor:
        rows = encoder.rows(self.examples)
        with self._off_the_clock():
            return torch.cat([rows, encoder.rows(self.pile)]) if self.pile else rows

    @contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._apart += time.monotonic() - began
