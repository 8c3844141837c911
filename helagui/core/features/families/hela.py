"""A HELA-VFA run, on images or on a frozen encoder. Its weights come from a model file."""

from helagui.core.base.errors import UserError
from helagui.core.features.cards import Blueprint
from helagui.core.features.families import family_of
from helagui.core.features.families.base import Family
from helagui.core.images.preparation import Preparation


class HelaFamily(Family):
    network = "helagui.core.features.hela_network:Hela"
    has_variance = has_own_head = heat_is_attention = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        if blueprint.architecture is None:
            raise UserError("A HELA-VFA's blueprint lacks its architecture.")
        self.architecture = blueprint.architecture
        self.frozen = family_of(blueprint.frozen) if blueprint.frozen else None

    def preparation(self) -> Preparation:
        if self.frozen:
            return self.frozen.preparation()
        return Preparation(size=self.architecture.image_size)

    def code(self) -> list[object]:
        from helagui.core.model.backbones import BACKBONES  # It imports torch.

        inner = self.frozen.code() if self.frozen else [BACKBONES[self.architecture.backbone]]
        return [*super().code(), *inner]

    def uses_bytes(self) -> bool:
        return self.frozen is not None and self.frozen.uses_bytes()
