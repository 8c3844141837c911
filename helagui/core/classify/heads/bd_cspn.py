"""Prototypes that the queries correct (Liu, Song and Qin, 2020). It is transductive.

The queries are shifted to the support set's mean, and each joins its nearest class. A class's
prototype is then the mean of its images, weighted by their likeness to its first prototype.
Every query joins, where the paper takes a fixed number of the surest.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.classify.heads.base import Linear, Support
from helagui.core.classify.heads.unit_rows import UnitRows


def bd_cspn(support: Support, sharpness: float, shift: float, final_shift: float) -> Linear:
    queries = None if support.pile is None else support.unit_rows(support.pile)
    prototypes, gap = rectified(support, queries, sharpness, shift)
    prototypes = normalize(prototypes, dim=-1)
    return support.on_unit_queries(prototypes, final_shift * (prototypes @ gap.mT).squeeze(-1))


def rectified(
    support: Support, queries: UnitRows | None, sharpness: float, shift: float
) -> tuple[Tensor, Tensor]:
    """The prototypes, (..., C, D), and the support set's mean less the queries', (..., 1, D)."""
    images = support.unit_rows(support.features)
    means = images.summed(support.class_shares)
    first = normalize(means, dim=-1)
    given = (sharpness * images.dot(first)).masked_fill(support.membership.T == 0, -torch.inf)
    if queries is None:
        return images.summed(given.softmax(-1)), torch.zeros_like(means[..., :1, :])

    gap = means.mean(-2, keepdim=True) - queries.mean()
    cosines = _shifted_cosines(queries, shift * gap, first)
    joined = (sharpness * cosines).masked_fill(cosines < cosines.amax(-2, keepdim=True), -torch.inf)
    shares = torch.cat([given, joined], -1).softmax(-1)
    given, joined = shares.tensor_split([given.shape[-1]], -1)
    prototypes = images.summed(given) + queries.summed(joined)
    return prototypes.addcmul_(joined.sum(-1, keepdim=True), gap, value=shift), gap


def _shifted_cosines(queries: UnitRows, offset: Tensor, directions: Tensor) -> Tensor:
    """(..., C, Q): between directions of length 1 and each query plus `offset`."""
    vectors = torch.cat([directions, offset], -2)
    own, added = queries.dot(vectors), vectors @ offset.mT
    squares = 1 + 2 * own[..., -1:, :] + added[..., -1:, :]
    return (own + added)[..., :-1, :] / squares.clamp(min=1e-12).sqrt()
