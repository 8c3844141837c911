"""What a model file in format 1 can say of an encoder. It names no preparation."""

from helagui.core.base.files import digest
from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.families import family_of, preparation_of
from helagui.core.images.preparation import Preparation

KNOWN_FAMILIES = ("pixels", "timm", "layers", "hela")


def implied_preparation(blueprint: Blueprint) -> Preparation:
    size = family_of(blueprint).preparation().size
    return Preparation(version=1, size=size, resampling="bicubic")


def fits_first_format(card: Card) -> bool:
    blueprints = filter(None, (card.blueprint, card.blueprint.frozen))
    known = all(blueprint.kind in KNOWN_FAMILIES for blueprint in blueprints)
    if (architecture := card.blueprint.architecture) and architecture.backbone == "conv4":
        return False
    return known and preparation_of(card) == implied_preparation(card.blueprint)


def fingerprint(card: Card, *weights: str) -> str:
    """Names an encoder in results, by the hash of any weights, as every release has named it."""
    card = card.but(preparation=preparation_of(card).for_any_images)
    if fits_first_format(card):
        return digest(card.blueprint.text(), *weights)
    return digest(card.blueprint.text(), *weights, preparation_of(card).text())
