"""Honest confidences and an honest "unknown", from the support set alone."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.records import Record
from helagui.core.classify.examples import Examples
from helagui.core.classify.heads.base import Scorer
from helagui.core.classify.held_out import folds, logits_of, one_shot_splits, splits
from helagui.core.classify.method import Method
from helagui.core.classify.novelty import Novelty

FOLDS = 5
ENOUGH_IMAGES, MOST_IMAGES = 10, 1000
USUAL_MARGIN, DOUBT_BELOW, DOUBT_ABOVE = 9.5, 0.7, 0.5
"""The prior: support images lead the other classes by about this many logits, give or take a
factor of e ** DOUBT. These priors were chosen on the tuning halves of both suites."""
WRONG_LABELS = 0.01
CLASS_WORTH = 15
"""How many images a class counts for, at most, beyond what the usual class has."""
USUAL_SPREAD, USUAL_SPREAD_WORTH = 0.33, 8
"""Of known images' novelty, and how many images that belief counts for."""
ONE_SHOT_MARGIN = 0.65
WIDTH_FROM = 10
"""A class with more held-out images than this begins to have a width of its own."""


class Calibration(Record):
    scale: float
    """Multiplies the logits."""
    tested_on: int
    """How many independent held-out images set the scale and the unknown threshold."""
    usual_novelty: float
    novelty_spread: float

    @property
    def is_measured(self) -> bool:
        return self.tested_on >= ENOUGH_IMAGES

    def threshold(self, keep: float) -> float:
        """The novelty that a share `keep` of known images should stay under."""
        if keep >= 1:
            return torch.inf
        return NormalDist(self.usual_novelty, self.novelty_spread).inv_cdf(keep)


class Trial(NamedTuple):
    """What became of some held-out images."""

    labels: Tensor
    logits: Tensor
    """(N, C); NaN where too few images were left to estimate a mask from."""
    novelty: Tensor
    worth: Tensor
    """How much each counts: a scene counts once, and no class drowns out the others."""


def calibrate(
    examples: Examples, method: Method, scorer: Scorer, novelty: Novelty
) -> tuple[Calibration, Novelty]:
    """Also the unknown test, with each class as wide as its held-out images show it to be.

    A class of one image cannot be held out, and fares worse than a large class does. So the large
    classes stand in for it, cut down to one image each.
    """
    held = folds(examples, FOLDS, among=examples.typical)
    lone = torch.ones(len(examples.classes), dtype=torch.bool)
    for out in held:
        lone[examples.labels[out]] = False
    while sum(map(len, held[:-1])) >= MOST_IMAGES:
        held.pop()
    usual = _trial(examples, method, splits(examples, held))
    alone = _trial(examples, method, one_shot_splits(examples, FOLDS) if lone.any() else ())

    share = float(lone.float().mean())
    logits = torch.cat([usual.logits, alone.logits])
    labels = torch.cat([usual.labels, alone.labels])
    worth = torch.cat([usual.worth * (1 - share), alone.worth * share])
    scored = ~logits[:, 0].isnan()
    prior, may_be_bursts = prior_scale(scorer, examples), examples.bursts is not None
    middle, spread, widths = usual_range(novelty, usual, alone, lone, may_be_bursts)
    scale = fit_scale(prior, logits[scored], labels[scored], worth[scored])
    if may_be_bursts:  # Then it is no feat to get the held-out images right.
        scale = min(scale, prior)
    if examples.groups and not held:  # Other groups will be no easier than the images of these.
        ungrouped = calibrate(replace(examples, groups=()), method, scorer, novelty)[0]
        scale = min(scale, ungrouped.scale)
    calibration = Calibration(
        scale=scale,
        tested_on=round(float(usual.worth[scored[: len(usual.worth)]].sum()) * (1 - share)),
        usual_novelty=middle,
        novelty_spread=spread,
    )
    return calibration, replace(novelty, inflation=novelty.inflation * widths)


def _trial(examples: Examples, method: Method, parts: Iterable[tuple[Tensor, Tensor]]) -> Trial:
    images, scores = [torch.empty(0, dtype=torch.long)], [torch.empty(0)]
    logits = [torch.empty(0, len(examples.classes))]
    for kept, out in parts:
        out = out[examples.typical[out]]
        images.append(out[:: len(out) // MOST_IMAGES + 1])
        queries = examples.features.mean[images[-1]]
        logits.append(_finite(logits_of([method], examples, kept, queries)[0]))
        scores.append(Novelty.fit(*examples.by_scene(kept))(queries))
    scenes, labels = examples.scenes[torch.cat(images)], examples.labels[torch.cat(images)]
    worth = 1 / scenes.bincount()[scenes].float()
    totals = labels.bincount(worth, len(examples.classes))
    worth *= ((totals.median() + CLASS_WORTH) / totals[labels]).clamp(max=1)
    return Trial(labels, torch.cat(logits), torch.cat(scores), worth)


def prior_scale(scorer: Scorer, examples: Examples) -> float:
    """The factor that gives the examples' own logits the usual lead, each class counting alike."""
    some = slice(None, None, len(examples.refs) // MOST_IMAGES + 1)
    logits, labels = scorer(examples.features.mean[some]), examples.labels[some]
    logits, weights = _finite(logits), 1 / labels.bincount()[labels]
    lead = (logits.amax(1) - logits.mean(1)) @ weights / weights.sum()
    return USUAL_MARGIN * (1 - 1 / logits.shape[1]) / max(float(lead), 1e-9)


def fit_scale(prior: float, held_out: Tensor, labels: Tensor, worth: Tensor) -> float:
    """The factor for logits that is most probable given the held-out images' logits, (N, C).

    A support set that is classified perfectly would push the factor to infinity, so a prior holds
    it; and a small chance that any label is wrong keeps one such label from flattening it.
    """
    classes = held_out.shape[1]
    steps = torch.linspace(-4, 3, 57)
    behind = held_out - held_out.gather(1, labels[:, None])
    parts = (prior * steps.exp()).split(max(1, (1 << 22) // max(1, behind.numel())))
    right = torch.cat([(-(part[:, None, None] * behind).logsumexp(-1)).exp() for part in parts])
    doubts = torch.where(steps < 0, DOUBT_BELOW, DOUBT_ABOVE)
    belief = (right + WRONG_LABELS / classes).log() @ worth - (steps / doubts) ** 2 / 2
    return float(prior * (belief.softmax(0) @ steps).exp())


def usual_range(
    novelty: Novelty, usual: Trial, alone: Trial, lone: Tensor, may_be_bursts: bool
) -> tuple[float, float, Tensor]:
    """The centre and spread of known images' novelty, and a factor for each class's width.

    They come from quantiles, which one wrong label barely moves. With too few images to go on,
    the classes' distance from each other stands in: a known image is seldom as far from them all.
    """
    classes, count = len(lone), float(usual.worth.sum())
    guess = novelty.halfway() - ONE_SHOT_MARGIN
    if count < 3 or may_be_bursts:
        return guess, USUAL_SPREAD, torch.ones(classes)
    middle = _quantile(usual, 0.5)
    spread = (_quantile(usual, 0.8) - middle) / 0.842  # Only the upper side matters.
    variance = count * spread**2 + USUAL_SPREAD_WORTH * USUAL_SPREAD**2
    spread = (variance / (count + USUAL_SPREAD_WORTH) * (1 + 2 / count)) ** 0.5
    excess = (usual.novelty - middle).clamp(-2 * spread, 2 * spread)
    excess = usual.worth * (excess - excess @ usual.worth / count)
    evidence = usual.labels.bincount(usual.worth, classes)
    trust = (evidence - WIDTH_FROM).clamp(min=0) / (evidence + WIDTH_FROM)
    widths = trust * usual.labels.bincount(excess, classes) / evidence.clamp(min=1)
    if len(alone.worth):
        widths[lone] = max(0, min(guess, _quantile(alone, 0.5)) - middle)
    return middle, spread, widths.exp().float()


def _finite(logits: Tensor) -> Tensor:
    """A head that takes the log of a probability may give minus infinity."""
    return logits.where(logits != -torch.inf, logits.amax(-1, keepdim=True) - 100)


def _quantile(trial: Trial, share: float) -> float:
    scores, order = trial.novelty.sort()
    below = trial.worth[order].cumsum(0) - trial.worth[order]
    return float(np.interp(share * float(below[-1]), below, scores))
