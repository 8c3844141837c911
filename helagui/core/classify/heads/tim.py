"""Transductive information maximisation, by gradient descent (TIM-GD: Boudiaf et al., 2020).

Starting from the class means, Adam moves a vector for each class so as to lower

    fit * cross-entropy(support) + certainty * H(label | query) - balance * H(label)

The gradient is written out, which is several times quicker than autograd at this size.
"""

import torch
from torch import Tensor

from helagui.core.classify.heads.base import Linear, Support

MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.999


def tim(
    support: Support,
    steps: int,
    rate: float,
    sharpness: float,
    fit: float,
    certainty: float,
    balance: float,
    cosine: int,
) -> Linear:
    vectors = support.unit_rows(support.features).summed(support.class_shares)
    parts = [support.features] if support.pile is None else [support.features, support.pile]
    images, targets = support.unit_rows(torch.cat(parts, -2)), support.membership.T
    worth = fit * support.class_shares.mean(0)
    mean, mean_square = torch.zeros_like(vectors), torch.zeros_like(vectors)
    for step in support.steps(steps):
        dots, (factors, offsets) = images.dot(vectors), _likeness(vectors, cosine)
        beliefs = (sharpness * (factors * dots + offsets)).softmax(-2)
        given, guessed = beliefs.tensor_split([len(worth)], -1)
        slopes = torch.cat(
            [worth * (given - targets), _entropy_slopes(guessed, certainty, balance)], -1
        )
        slopes *= sharpness * factors
        inwards = (slopes * factors**2 * dots if cosine else slopes).sum(-1, keepdim=True)
        gradient = images.summed(slopes).addcmul_(inwards, vectors, value=-1)

        mean.lerp_(gradient, 1 - MOMENTUM)
        mean_square.lerp_(gradient.square_(), 1 - SQUARES_MOMENTUM)
        size = rate * (1 - SQUARES_MOMENTUM ** (step + 1)) ** 0.5 / (1 - MOMENTUM ** (step + 1))
        vectors.addcmul_(mean, (mean_square + 1e-18).rsqrt_(), value=-size)
    factors, offsets = _likeness(vectors, cosine)
    return support.on_unit_queries(factors * vectors, offsets.squeeze(-1))


def _likeness(vectors: Tensor, cosine: int) -> tuple[Tensor, Tensor]:
    """A factor and an offset, each (..., C, 1), that make of q.v its cosine, or -|q - v|^2 / 2."""
    lengths = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).clamp(min=1e-6)
    if cosine:
        return 1 / lengths, torch.zeros_like(lengths)
    return torch.ones_like(lengths), -lengths.square() / 2


def _entropy_slopes(beliefs: Tensor, certainty: float, balance: float) -> Tensor:
    """The gradient of the two entropies in the queries' logits: (..., C, Q) -> the same."""
    common = beliefs.mean(-1, keepdim=True)
    slopes = beliefs * (balance * (common + 1e-12).log() - certainty * (beliefs + 1e-12).log())
    return (slopes - beliefs * slopes.sum(-2, keepdim=True)) / beliefs.shape[-1]
