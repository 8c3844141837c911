"""How many images in a pile have some property, from a random sample and a model's chances.

It is prediction-powered inference (Angelopoulos et al., 2023) in its stratified form. The chances
sort the images into strata, and the sample measures the true rate in each. A poor model makes the
interval wider, but not wrong. docs/counting.md compares this with the usual normal interval.
"""

from typing import NamedTuple

import numpy as np

EDGES = (0.1, 0.7)
"""Between the chances that are unlikely, possible and likely."""
STRATA = len(EDGES) + 1
JEFFREYS, INWARD = 0.5, 0.25


def stratum(chances: np.ndarray) -> np.ndarray:
    return np.digitize(chances, EDGES)


class Strata(NamedTuple):
    """Numbers of images, each (..., STRATA)."""

    unseen: np.ndarray
    seen: np.ndarray
    """In the sample."""
    hits: np.ndarray
    """In the sample, and found to have the property."""

    def rates(self, expected: np.ndarray, worth: float) -> np.ndarray:
        """The share with the property, where what was `expected` is `worth` so many answers."""
        return (self.hits + worth * expected) / (self.seen + worth)

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """95% limits, (...), on how many of the unseen images have the property.

        Each stratum starts with half a hit and half a miss (Jeffreys' prior), which leaves room
        for a rare class that the sample missed. Those halves add up over the strata, and would
        lift the lower limit above a class that is nearly absent. So each limit starts with less
        of the kind that pulls it inwards.
        """
        return self._quantile(0.025, INWARD, JEFFREYS), self._quantile(0.975, JEFFREYS, INWARD)

    def _quantile(self, level: float, prior_hits: float, prior_misses: float) -> np.ndarray:
        """Each stratum's number is beta-binomial, and so exact once the sample is the whole pile.

        Their sum is taken as a beta variable of the same mean and variance.
        """
        from scipy.special import betaincinv

        total = self.unseen.sum(-1)
        if not total.all():
            return total
        weight = self.seen + prior_hits + prior_misses
        rate = (self.hits + prior_hits) / weight
        variances = self.unseen * rate * (1 - rate) * (weight + self.unseen) / (weight + 1)
        share, variance = (self.unseen * rate).sum(-1) / total, variances.sum(-1) / total**2
        size = np.maximum(share * (1 - share) / variance - 1, 1e-3)
        return np.round(total * betaincinv(share * size, (1 - share) * size, level))
