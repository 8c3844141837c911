"""From several encoders' features of the same images to one readout."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.features.improved_network import Readout
from helagui.core.improving.self_training import Discriminant, self_train

FIRST, SECOND, TUNED = 1.0, 0.7, 2.0
"""The weight of each member."""
SCORES = 2.0
"""The weight of the learnt scores, beside frozen features with a total variance of 1."""
SPREAD_FLOOR = 0.2


class Member(NamedTuple):
    rows: Tensor
    """(S + Q, D): the examples, and then the pile."""
    weight: float


def learn_scores(members: Sequence[Member], labels: Tensor) -> Discriminant:
    """It scores the members' features, each scaled to length 1 and put side by side."""
    rows = side_by_side_units(members)
    scale = torch.cat([member.weight * _standardising(member.rows) for member in members])
    examples, pile = (rows * scale).tensor_split([len(labels)])
    directions, offsets = self_train(examples, labels, pile)
    return Discriminant(scale[:, None] * directions, offsets)


def side_by_side_units(members: Sequence[Member]) -> Tensor:
    return torch.cat([normalize(member.rows, dim=1) for member in members], dim=1)


def readout(frozen: Sequence[Member], members: Sequence[Member], scores: Discriminant) -> Readout:
    """`members` are those that were scored: the frozen ones, and then any tuned one."""
    widths = [member.rows.shape[1] for member in members]
    weights = normalize(torch.tensor([member.weight for member in frozen]), dim=0)
    spreads = torch.stack([_spread(normalize(member.rows, dim=1)) for member in frozen])
    made = Readout(widths, len(frozen), len(scores.offsets)).requires_grad_(False)
    made.lengths.copy_(weights / spreads)
    made.scores.weight.copy_(SCORES * scores.directions.T)
    made.scores.bias.copy_(SCORES * scores.offsets)
    return made


def _standardising(rows: Tensor) -> Tensor:
    """(D,): factors that even out the features, and give them a total variance of 1."""
    rows = normalize(rows, dim=1)
    spreads = rows.std(0)
    factors = 1 / (spreads + SPREAD_FLOOR * spreads.mean() + 1e-9)
    return factors / _spread(rows * factors)


def _spread(rows: Tensor) -> Tensor:
    return rows.var(0).sum().sqrt().clamp(min=1e-6)
