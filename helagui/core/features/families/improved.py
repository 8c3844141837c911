"""What Improve makes: some encoders side by side, and the class scores that it learnt from them."""

from helagui.core.base.errors import UserError
from helagui.core.features.cards import Blueprint
from helagui.core.features.families import family_of
from helagui.core.features.families.base import Family
from helagui.core.images.preparation import Preparation


class ImprovedFamily(Family):
    network = "helagui.core.features.improved_network:Improved"

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        if blueprint.ensemble is None:
            raise UserError("An improved encoder's blueprint lacks its members.")
        self.members = [family_of(member) for member in blueprint.ensemble.members]
        self.learnt_features = blueprint.ensemble.classes
        self.learnt_sharpness = blueprint.ensemble.sharpness
        self.fixed_views = blueprint.ensemble.views

    def preparation(self) -> Preparation:
        return self.members[0].preparation()

    def code(self) -> list[object]:
        return [*super().code(), *(code for member in self.members for code in member.code())]

    def uses_bytes(self) -> bool:
        return any(member.uses_bytes() for member in self.members)
