"""How sure an improved classifier may be.

Once tuning has seen the examples, none of them can be held out. All the rest is quick to repeat, so
it is repeated without each fold of them. Tuning seldom does harm, so this errs on the modest side.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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


def sharpness(examples: Examples, frozen: Sequence[Member]) -> float:
    """The scale for the logits, as a multiple of what calibration would guess with no test."""
    count = len(examples.refs)
    examples = replace(examples, features=Features(joining.side_by_side_units(frozen)[:count]))
    pile = [member._replace(rows=member.rows[count:]) for member in frozen]
    method = SelfTrained("hellinger", pile=pile)
    scorer = method.fit(examples.features, examples.labels)
    calibration = calibrate(examples, method, scorer, Novelty.fit(*examples.by_scene()))[0]
    measured = calibration.scale / prior_scale(scorer, examples)
    return BONUS * measured**POWER if len(pile[0].rows) else measured
