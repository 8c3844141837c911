"""Attention over the support images, by cosine (Vinyals et al., 2016, eq. 1).

The paper's optional full context embeddings are trained, so a head for any encoder has none.
"""

from dataclasses import dataclass

from torch import Tensor

from helagui.core.classify.heads.base import Linear, Support


@dataclass(frozen=True)
class Attention:
    keys: Tensor
    """(..., S, D)"""
    scales: Tensor
    """(..., 1, S)"""
    metric: Tensor | None
    votes: Tensor
    """(C, S). Each class has one vote, which its images share."""

    def __call__(self, queries: Tensor) -> Tensor:
        likeness = Linear(self.keys, self.keys.new_zeros(1), self.metric)(queries) * self.scales
        return (likeness.softmax(-1) @ self.votes.T).clamp(min=1e-30).log()


def matching(support: Support, sharpness: float) -> Attention:
    images = support.unit_rows(support.features)
    keys = support.on_unit_queries(images.rows, images.rows.new_zeros(1))
    return Attention(keys.directions, sharpness * images.scales, keys.metric, support.class_shares)
