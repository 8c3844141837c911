"""Meta-Baseline (Chen et al., 2021): pretrain on whole classes, then tune on episodes.

A query's logit is its cosine with the class's mean, under a learnt temperature.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from helagui.core.model.baselines.base import OnUnitSphere, Scoring, class_means, linear
from helagui.core.runs.settings import Architecture


class MetaBaseline(OnUnitSphere):
    title = "Meta-Baseline"
    is_linear = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.temperature = nn.Parameter(torch.tensor(10.0))

    def fit(self, support: Tensor, membership: Tensor) -> Scoring:
        return linear(self.temperature * normalize(class_means(support, membership), dim=-1).mT)
