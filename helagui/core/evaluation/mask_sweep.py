"""Trying many masks on the same episodes, and choosing one without cheating."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from helagui.core.base.progress import report
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.data.episodes import Episodes
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.intervals import Difference, Estimate, accuracy, paired_difference

FIRST_ANSWER_SECONDS, UPDATE_SECONDS = 0.06, 0.3
NO_MASK = Mask()


@dataclass(frozen=True)
class Trial:
    """Some masks, and no mask, on the episodes done so far."""

    episodes: Episodes
    planned: int
    predicted: dict[Mask, np.ndarray]

    @property
    def finished(self) -> bool:
        return len(self.episodes) == self.planned

    def accuracy(self, mask: Mask) -> Estimate:
        return accuracy(self.predicted[mask], self.episodes.truth)

    def gain(self, mask: Mask) -> Difference:
        return paired_difference(self.episodes, [self.predicted[mask]], [self.predicted[NO_MASK]])

    def best(self) -> Mask:
        """No mask wins a tie."""
        return max(self.predicted, key=lambda mask: (self.accuracy(mask).mean, not mask))


def try_masks(
    bench: Bench, method: Method, masks: Sequence[Mask], so_far: Trial | None = None
) -> Iterator[Trial]:
    """A first estimate within moments, then better ones; the last is of every episode.

    `so_far` is an earlier estimate for the same masks, to go on from.
    """
    methods = {mask: method.masked(mask) for mask in (NO_MASK, *masks)}
    parts = {mask: [so_far.predicted[mask]] if so_far else [] for mask in methods}
    due = time.perf_counter() + FIRST_ANSWER_SECONDS
    for part in bench.parts(len(so_far.episodes) if so_far else 0):
        for mask, done in parts.items():
            report("Trying masks", part.start, len(bench.episodes))
            done.append(bench.predict_part(methods[mask], part))
        if part.stop == len(bench.episodes) or time.perf_counter() > due:
            predicted = {mask: np.concatenate(done) for mask, done in parts.items()}
            yield Trial(bench.episodes[: part.stop], len(bench.episodes), predicted)
            due = time.perf_counter() + UPDATE_SECONDS


def finish(trials: Iterator[Trial]) -> Trial:
    return deque(trials, maxlen=1)[0]
