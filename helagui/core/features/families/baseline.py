"""A run that trained a baseline. Its weights come from a model file."""

from helagui.core.base.errors import UserError
from helagui.core.features.cards import Blueprint
from helagui.core.features.families.base import Family
from helagui.core.images.preparation import Preparation


class BaselineFamily(Family):
    network = "helagui.core.features.baseline_network:BaselineNetwork"
    has_own_head = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        if blueprint.architecture is None:
            raise UserError("A baseline's blueprint lacks its architecture.")
        self.architecture = blueprint.architecture
        self.needs_own_head = blueprint.model == "maml"

    def preparation(self) -> Preparation:
        return Preparation(size=self.architecture.image_size)

    def code(self) -> list[object]:
        from helagui.core.model.backbones import BACKBONES  # They import torch.
        from helagui.core.model.baselines import BASELINES

        inner = [BASELINES[self.blueprint.model], BACKBONES[self.architecture.backbone]]
        return [*super().code(), *inner]
