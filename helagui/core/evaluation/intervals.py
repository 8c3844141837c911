"""Intervals, and verdicts on whether one method beats another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from helagui.core.data.episodes import Episodes


class Estimate(NamedTuple):
    """In percent, with the half-width of a 95% interval."""

    mean: float
    ci95: float

    def __str__(self) -> str:
        return f"{self.mean:.2f} ± {self.ci95:.2f}"


def correct(predicted: np.ndarray, truth: np.ndarray | None = None) -> np.ndarray:
    """Predicted ways, (episodes, ways, queries) -> whether each is right.

    Unbalanced episodes need their `truth`.
    """
    return predicted == (np.arange(predicted.shape[1])[:, None] if truth is None else truth)


def accuracy(predicted: np.ndarray, truth: np.ndarray | None = None) -> Estimate:
    """With the customary interval over episodes, which describes this one pool of images."""
    scores = 100 * correct(predicted, truth).mean((1, 2))
    spread = scores.std(ddof=1) if len(scores) > 1 else 0.0
    return Estimate(float(scores.mean()), float(1.96 * spread / len(scores) ** 0.5))


def wilson(right: float, count: int) -> tuple[float, float]:
    """The 95% interval for a share, in percent, that stays sound for a handful (Wilson, 1927)."""
    z2 = 1.96**2
    centre = (right + z2 / 2) / (count + z2)
    reach = 1.96 * (right * (count - right) / count + z2 / 4) ** 0.5 / (count + z2)
    return 100 * max(0, centre - reach), 100 * min(1, centre + reach)


@dataclass(frozen=True)
class Difference:
    """One method's accuracy less another's, in points, with a 95% interval."""

    mean: float
    ci95: float

    @property
    def verdict(self) -> str:
        if abs(self.mean) <= self.ci95:
            return "no clear difference"
        return "helps" if self.mean > 0 else "hurts"

    def __str__(self) -> str:
        return f"{self.mean:+.2f} ± {self.ci95:.2f}"


def paired_difference(
    episodes: Episodes,
    first: Sequence[np.ndarray],
    second: Sequence[np.ndarray],
    least_classes: int = 0,
) -> Difference:
    """`first` less `second` on the same episodes. Each lists predictions by training seed.

    Episodes reuse images, so an interval over episodes would call luck with these images a
    difference. This one has the variance of resampling the classes and then the images in them
    (in closed form), and where there are several seeds, the seeds too. With under `least_classes`,
    it speaks of just these classes, and does not resample them.
    """
    rights = [correct(np.array(side), episodes.true_ways) for side in (first, second)]
    gains = 100 * (rights[0].mean(0) - rights[1].mean(0))
    classes = episodes.true_classes
    variance = _resampling_variance(gains, episodes.queries)
    if len(np.unique(classes)) >= least_classes:
        variance += _resampling_variance(gains, classes)
    square = 1.96**2 * variance
    for seeds in (100 * right.mean((1, 2, 3)) for right in rights if len(right) > 1):
        from scipy.special import stdtrit

        square += stdtrit(len(seeds) - 1, 0.975) ** 2 * seeds.var(ddof=1) / len(seeds)
    return Difference(float(gains.mean()), float(square**0.5))


def _resampling_variance(values: np.ndarray, units: np.ndarray) -> float:
    """Of the mean of `values`, when whole units are drawn with replacement."""
    totals = np.bincount(units.ravel(), (values - values.mean()).ravel())
    count = np.count_nonzero(np.bincount(units.ravel()))
    return float((totals**2).sum() / values.size**2 * count / max(count - 1, 1))
