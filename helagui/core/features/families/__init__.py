"""Encoder families, one a file. Declaring one imports no torch."""

from helagui.core.base.errors import UserError
from helagui.core.base.registry import Registry
from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.families.base import Family
from helagui.core.images.preparation import Preparation

FAMILIES: Registry[type[Family]] = Registry(
    "encoder family",
    __name__,
    {
        "layers": "layers:LayersFamily",
        "timm": "timm_models:TimmFamily",
        "siglip": "siglip:SiglipFamily",
        "pixels": "pixels:PixelsFamily",
        "hela": "hela:HelaFamily",
        "baseline": "baseline:BaselineFamily",
        "improved": "improved:ImprovedFamily",
    },
)


def family_of(blueprint: Blueprint) -> Family:
    if blueprint.kind not in FAMILIES.names():
        raise UserError(
            f"The encoder family {blueprint.kind!r} is not installed. Name its plug-in in "
            "HELAGUI_PLUGINS, or update helagui."
        )
    return FAMILIES[blueprint.kind](blueprint)


def preparation_of(card: Card) -> Preparation:
    return card.preparation or family_of(card.blueprint).preparation()
