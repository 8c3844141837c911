"""The network of a run that trained a baseline."""

from pathlib import Path

from torch import Tensor

from helagui.core.features.cards import Blueprint
from helagui.core.features.network import Network
from helagui.core.model.baselines import BASELINES
from helagui.core.model.baselines.base import Baseline


class BaselineNetwork(Network):
    def __init__(self, blueprint: Blueprint, weights: Path | None = None) -> None:
        super().__init__(blueprint)
        assert blueprint.architecture is not None
        self.model = BASELINES[blueprint.model](blueprint.architecture)

    def forward(self, images: Tensor) -> Tensor:
        return self.model.rows(self.model.embed(images).float())

    def aggregation(self) -> Baseline:
        return self.model
