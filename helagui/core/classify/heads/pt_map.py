"""A power transform, then class centres by optimal transport (Hu, Gripon and Pateux, 2021).

It is transductive, and gives every class an equal share of the queries, whatever they show. The
paper's features are never negative. Here a negative one keeps its sign. They are not centred, as
the equal shares make up for any shift between the support set and the queries.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from helagui.core.classify.heads.base import Linear, Support

SWEEPS, LAST_SWEEPS = 5, 25
"""Of Sinkhorn's algorithm. Each step goes on from the one before, so it needs few."""


@dataclass(frozen=True)
class Powered:
    """A `Linear`, on features that are first raised to a power."""

    power: Tensor
    directions: Tensor
    offsets: Tensor
    metric: Tensor | None

    def __call__(self, queries: Tensor) -> Tensor:
        power = self.power if torch.compiler.is_exporting() else float(self.power)  # It is quicker.
        return Linear(self.directions, self.offsets, self.metric)(_raised(queries, power))


def pt_map(support: Support, power: float, sharpness: float, steps: int, rate: float) -> Powered:
    centres = support.unit_rows(_raised(support.features, power)).summed(support.class_shares)
    prices = torch.zeros_like(centres[..., :1])
    if support.pile is not None:
        queries, sizes = support.unit_rows(_raised(support.pile, power)), support.sizes[:, None]
        given = sizes * centres
        for step in support.steps(steps + 1):
            scores = sharpness * (2 * queries.dot(centres) - _squares(centres))
            plan, prices = _sinkhorn(scores, prices, LAST_SWEEPS if step in (0, steps) else SWEEPS)
            if step < steps:
                estimate = queries.summed(plan).add_(given) / (sizes + plan.sum(-1, keepdim=True))
                centres.lerp_(estimate, rate)
    offsets = -sharpness * _squares(centres) - prices
    scorer = support.on_unit_queries(2 * sharpness * centres, offsets.squeeze(-1))
    return Powered(torch.tensor(power), **vars(scorer))


def _raised(features: Tensor, power: float | Tensor) -> Tensor:
    return features.abs().add_(1e-12).pow_(power - 1).mul_(features)


def _squares(centres: Tensor) -> Tensor:
    return torch.linalg.vector_norm(centres, dim=-1, keepdim=True).square()


def _sinkhorn(scores: Tensor, prices: Tensor, sweeps: int) -> tuple[Tensor, Tensor]:
    """A plan, (..., C, Q), that gives each class as much; and the prices, (..., C, 1), that do."""
    for _ in range(sweeps):
        plan = (scores - prices).softmax(-2)
        prices = prices + (plan.mean(-1, keepdim=True) * plan.shape[-2] + 1e-30).log()
    return plan, prices
