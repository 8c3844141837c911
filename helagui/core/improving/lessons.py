"""Which images each step of tuning sees, and what it is told of them."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import one_hot

BATCH = 16
SHARPNESS = 8.0
SUREST = 0.7
"""The share of each class's guesses that are taught."""
LEAST_SCORE = 0.5
"""Of the usual best score. An image below this may well be in no class."""


@dataclass(frozen=True)
class Lessons:
    """Positions count the examples and then the pile."""

    targets: Tensor
    """(S + Q, C)"""
    examples: Tensor
    guesses: Tensor
    """The positions of the pile's surest images."""

    @classmethod
    def of(cls, labels: Tensor, scores: Tensor) -> "Lessons":
        """From the examples' labels, (S,), and the frozen encoders' scores of the pile, (Q, C)."""
        targets = torch.cat([one_hot(labels).float(), (SHARPNESS * scores).softmax(1)])
        (best, second), (guessed, _) = (part.T for part in scores.topk(2))
        is_sure = best > LEAST_SCORE * best.median()
        for label in guessed.unique():
            own = guessed == label
            is_sure[own] &= (best - second)[own] >= (best - second)[own].quantile(1 - SUREST)
        return cls(targets, torch.arange(len(labels)), len(labels) + is_sure.nonzero()[:, 0])

    @property
    def labels(self) -> Tensor:
        return self.targets.argmax(1)

    def batch(self) -> Tensor:
        """Examples, and then as many guesses. No class is drawn much more often than another."""
        guesses = min(BATCH // 2, len(self.guesses))
        drawn = [self._draw(self.examples, BATCH - guesses, evenness=1.0)]
        if guesses:
            drawn.append(self._draw(self.guesses, guesses, evenness=0.5))
        return torch.cat(drawn)

    def _draw(self, positions: Tensor, count: int, evenness: float) -> Tensor:
        labels = self.labels[positions]
        chances = labels.bincount()[labels] ** -evenness
        return positions[torch.multinomial(chances, count, replacement=count > len(positions))]
