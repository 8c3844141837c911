"""Matching Networks (Vinyals et al., 2016): a query attends to the examples, which vote.

This is the paper's plain form, without full context embeddings. Its softmax over bare cosines can
never grow sure, so they are scaled by a learnt temperature.
"""

import torch
from torch import Tensor, nn

from helagui.core.model.baselines.base import OnUnitSphere, Scoring
from helagui.core.runs.settings import Architecture


class MatchingNetwork(OnUnitSphere):
    title = "MatchingNet"

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.log_temperature = nn.Parameter(torch.tensor(20.0).log())

    def fit(self, support: Tensor, membership: Tensor) -> Scoring:
        """Each class has one vote in all, however many examples it has."""
        votes = membership / membership.sum(0)

        def score(queries: Tensor) -> Tensor:
            attention = (self.log_temperature.exp() * queries @ support.mT).softmax(-1)
            return (attention @ votes + 1e-30).log()

        return score
