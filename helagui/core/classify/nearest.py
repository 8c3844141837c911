"""How unlike some examples an image is, by the nearest of their patches (Roth et al., 2022).

Without patches, the whole image is the only patch.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

WORST_SHARE = 1 / 32
"""Of an image's patches, those that make its score. Chosen on the field suite's tuning half."""


@dataclass(frozen=True)
class Nearest:
    bank: Tensor
    """(V, B, C): the examples' patches in each view, of length 1."""

    def distances(self, patches: Tensor) -> Tensor:
        """(N, V, P, C) -> (N, P): one less the cosine to the nearest, in the view that is worst."""
        cosines = normalize(patches, dim=-1) @ self.bank.mT
        return (1 - cosines.amax(-1)).amax(1).clamp(min=0)

    def as_patches(self, features: Tensor) -> Tensor:
        """Whole images, (N, D) -> (N, 1, 1, C), without features past those of the examples."""
        return features[:, None, None, : self.bank.shape[-1]]

    def __call__(self, features: Tensor) -> Tensor:
        """Whole images, (N, D) -> (N,)."""
        return unlikeness(self.distances(self.as_patches(features)))


def unlikeness(distances: Tensor) -> Tensor:
    """(N, P) -> (N,): the mean of the largest few, so that a small defect is not averaged away."""
    worst = max(1, round(WORST_SHARE * distances.shape[1]))
    return torch.topk(distances, worst).values.mean(1)
