"""Near queries are drawn to the same label (Ziko et al., 2020). It is transductive.

A query's belief is a softmax of its neighbours' beliefs less its squared distance from BD-CSPN's
prototypes, worked out again until they settle. The scorer is that same update, so it holds the
other queries, and is never exported.
"""

from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor

from helagui.core.classify.heads.base import Linear, Scorer, Support
from helagui.core.classify.heads.bd_cspn import rectified
from helagui.core.classify.heads.unit_rows import UnitRows

ROWS_AT_ONCE = 512
ITSELF = 1 - 1e-5


@dataclass(frozen=True)
class Smoothed:
    support: Support
    alone: Linear
    pile: UnitRows
    neighbours: int
    votes: Tensor
    """(..., C, Q)"""
    settled: Tensor
    """(..., Q, C): the pile's own logits."""

    def __call__(self, queries: Tensor) -> Tensor:
        if queries is self.support.pile:
            return self.settled
        nearest = _nearest(
            self.support, self.support.unit_rows(queries), self.pile, self.neighbours
        )
        return self.alone(queries) + _summed(self.votes, nearest).mT


def laplacian_shot(
    support: Support,
    neighbours: int,
    smoothing: float,
    steps: int,
    sharpness: float,
    shift: float,
    final_shift: float,
) -> Scorer:
    pile = None if support.pile is None else support.unit_rows(support.pile)
    prototypes, gap = rectified(support, pile, sharpness, shift)
    offsets = torch.linalg.vecdot(prototypes, 2 * final_shift * gap - prototypes)
    alone = support.on_unit_queries(2 * prototypes, offsets)
    if pile is None:
        return alone
    neighbours = min(neighbours, pile.rows.shape[-2] - 1)
    nearest = _nearest(support, pile, pile, neighbours)
    logits = own = 2 * pile.dot(prototypes) + offsets.unsqueeze(-1)
    votes = torch.zeros_like(own)
    for _ in support.steps(steps):
        votes = smoothing * logits.softmax(-2)
        logits = own + _summed(votes, nearest)
    return Smoothed(support, alone, pile, neighbours, votes, logits.mT)


def _nearest(support: Support, queries: UnitRows, pile: UnitRows, count: int) -> Tensor:
    """(..., count, N): places in the pile. A query that is in it is no neighbour of its own."""
    rows, scales = queries.rows.split(ROWS_AT_ONCE, -2), queries.scales.mT.split(ROWS_AT_ONCE, -2)
    found = []
    for part in support.steps(len(rows)) if queries is pile else range(len(rows)):
        likeness, places = pile.dot(rows[part]).topk(count + 1)
        is_itself = likeness[..., :1] * scales[part] > ITSELF
        found.append(torch.where(is_itself, places[..., 1:], places[..., :-1]))
    return torch.cat(found, -2).mT.contiguous()


def _summed(votes: Tensor, nearest: Tensor) -> Tensor:
    """(..., C, Q) and (..., K, N) -> (..., C, N)"""
    shape = (*votes.shape[:-1], nearest.shape[-1])
    return reduce(torch.add, (votes.gather(-1, k.expand(shape)) for k in nearest.split(1, -2)))
