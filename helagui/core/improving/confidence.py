"""How sure an improved classifier may be.

Once tuning has seen the examples, none of them can be held out. All the rest is quick to repeat, so
it is repeated without each fold of them. Tuning seldom does harm, so this errs on the modest side.

With one example a class there are no folds. Then images of the pile stand in for the examples, and
the share of the guesses that they lead back to is taken for the accuracy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from helagui.core.classify.calibration import calibrate, prior_scale
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method
from helagui.core.classify.novelty import Novelty
from helagui.core.features.network import Features
from helagui.core.improving import joining
from helagui.core.improving.joining import Member

BONUS, POWER = 1.2, 1.5
"""A pile widens the differences between easy sets and hard ones, which calibration's prior, made
for a classifier without one, holds back. Chosen on the field suite's tuning half."""
STAND_IN_DRAWS, LEAST_PILE_A_CLASS = 4, 3
MOST_AGREEMENT = 0.98
FACTORS = torch.linspace(-5, 3, 161).exp()

Sharpness = Callable[[Tensor], float]
"""From the readout's rows of the examples and the pile, the scale for the logits, as a multiple of
what calibration would guess with no test."""


@dataclass(frozen=True)
class SelfTrained(Method):
    """Improve without its tuning, as a method. It takes the members' features side by side."""

    pile: Sequence[Member] = ()

    def fit(self, features: Features, labels: Tensor, *_: Any, **__: Any) -> Any:
        widths = [member.rows.shape[1] for member in self.pile]
        members = [
            member._replace(rows=torch.cat([examples, member.rows]))
            for examples, member in zip(features.mean.split(widths, 1), self.pile, strict=True)
        ]
        readout = joining.readout(members, members, joining.learn_scores(members, labels))
        head = super().fit(Features(readout(features.mean.split(widths, 1))), labels)
        return lambda queries: head(readout(queries.split(widths, 1)))


def sharpness(examples: Examples, frozen: Sequence[Member]) -> Sharpness:
    sizes, pile = examples.labels.bincount(), len(frozen[0].rows) - len(examples.refs)
    if (sizes > 1).sum() >= len(sizes) / 2 or pile < LEAST_PILE_A_CLASS * len(sizes):
        measured = _held_out_sharpness(examples, frozen)
        return lambda _: measured
    return partial(
        _sharpness_for, min(_agreement(examples.labels, frozen), MOST_AGREEMENT), examples
    )


def _agreement(labels: Tensor, frozen: Sequence[Member]) -> float:
    """How often the guesses stay as they are, when random ones of them are the examples."""
    units = joining.side_by_side_units(frozen)
    guesses = torch.cat(
        [labels, joining.learn_scores(frozen, labels)(units[len(labels) :]).argmax(1)]
    )
    random, sizes, kept = torch.Generator().manual_seed(0), labels.bincount().tolist(), []
    for _ in range(STAND_IN_DRAWS):
        order = torch.randperm(len(guesses), generator=random)
        drawn = torch.cat([order[guesses[order] == n][:size] for n, size in enumerate(sizes)])
        rest = order[~torch.isin(order, drawn)]
        members = [own._replace(rows=own.rows[torch.cat([drawn, rest])]) for own in frozen]
        scores = joining.learn_scores(members, guesses[drawn])
        kept.append(scores(units[rest]).argmax(1) == guesses[rest])
    return float(torch.cat(kept).float().mean())


def _sharpness_for(accuracy: float, examples: Examples, rows: Tensor) -> float:
    """That which gives the pile this mean confidence, as far as any does."""
    own, pile = rows.tensor_split([len(examples.refs)])
    examples = replace(examples, features=Features(own))
    scorer = Method("hellinger").fit(examples.features, examples.labels)
    logits = prior_scale(scorer, examples) * scorer(pile)
    confidences = torch.stack([(factor * logits).softmax(1).amax(1).mean() for factor in FACTORS])
    return float(FACTORS[(confidences - accuracy).abs().argmin()])


def _held_out_sharpness(examples: Examples, frozen: Sequence[Member]) -> float:
    count = len(examples.refs)
    examples = replace(examples, features=Features(joining.side_by_side_units(frozen)[:count]))
    pile = [member._replace(rows=member.rows[count:]) for member in frozen]
    method = SelfTrained("hellinger", pile=pile)
    scorer = method.fit(examples.features, examples.labels)
    calibration = calibrate(examples, method, scorer, Novelty.fit(*examples.by_scene()))[0]
    measured = calibration.scale / prior_scale(scorer, examples)
    return BONUS * measured**POWER if len(pile[0].rows) else measured
