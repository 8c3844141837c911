"""How unlike the examples a new good image will be, from holding out each of them.

The logarithm of the unlikeness is taken to be normal.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from torch import Tensor

from helagui.core.classify.calibration import Calibration
from helagui.core.classify.examples import Examples
from helagui.core.features.encoder import Encoder

SPREAD_WORTH = 3
"""How many images the prior spread counts for."""
STRAY_SPREADS = 3
FEWEST_TYPICAL = 3
ROUNDING = 1e-5


class Prior(NamedTuple):
    from_one: float
    """A good image's usual unlikeness to a single example."""
    spread: float
    """Of the logarithm."""


OF_PATCHES = Prior(0.44, 0.12)
"""As measured with DINOv2-S on the field suite's tuning half."""
OF_WHOLE_IMAGES = Prior(0.2, 0.3)
"""Encoders differ widely, so the first figure is only a guess."""


def prior_for(encoder: Encoder) -> Prior:
    return OF_PATCHES if encoder.family.has_patches else OF_WHOLE_IMAGES


def independent_families(examples: Examples) -> Tensor:
    """(S,): a number shared by the images that are held out together.

    If one group holds them all, its scenes are the best that there is to go on.
    """
    return examples.relatives if len(examples.relatives.unique()) > 1 else examples.scenes


def usual_unlikeness(
    held_out: Mapping[int, float], families: Tensor, typical: Tensor, prior: Prior
) -> Calibration:
    """From the scores of some examples by their positions. Each family counts once."""
    counted = [image for image in held_out if typical[image]]
    if len(families[counted].unique()) < FEWEST_TYPICAL:
        counted = list(held_out)
    sizes = Counter(families[counted].tolist())
    count = len(sizes)
    middle, variance = np.log(prior.from_one), prior.spread**2
    if count:
        logs = np.log(np.maximum([held_out[image] for image in counted], ROUNDING))
        logs = np.minimum(logs, _stray_above(logs, prior))
        weights = np.array([1 / sizes[int(families[image])] for image in counted])
        middle = np.average(logs, weights=weights)
        scatter = weights @ (logs - middle) ** 2
        variance = (scatter + SPREAD_WORTH * variance) / (count - 1 + SPREAD_WORTH)
        variance *= 1 + 2 / count  # Both figures are estimates.
    return Calibration(
        scale=1, tested_on=count, usual_novelty=float(middle), novelty_spread=float(variance**0.5)
    )


def strays(held_out: Mapping[str, float], prior: Prior) -> list[str]:
    """The examples that are far less like the rest than the others are."""
    if not held_out:
        return []
    logs = np.log(np.maximum(list(held_out.values()), ROUNDING))
    is_stray = logs > _stray_above(logs, prior)
    return [ref for ref, flagged in zip(held_out, is_stray, strict=True) if flagged]


def _stray_above(logs: np.ndarray, prior: Prior) -> float:
    """By medians, so that one faulty example cannot raise the threshold far."""
    middle = np.median(logs)
    spread = max(prior.spread, 1.48 * np.median(np.abs(logs - middle)))
    return float(middle + STRAY_SPREADS * spread)
