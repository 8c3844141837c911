"""The frozen encoders that Improve joins."""

from helagui.core.base.errors import UserError
from helagui.core.features.cards import Card
from helagui.core.features.encoder import Encoder
from helagui.core.features.families import preparation_of
from helagui.core.features.loading import load_encoder
from helagui.core.features.names import DEFAULT_ENCODER, find_card
from helagui.core.runs.improvements import Recipe


def member_names(recipe: Recipe) -> list[str]:
    """The second joins only another encoder that takes the same size of picture."""
    names = list(dict.fromkeys(filter(None, (recipe.encoder or DEFAULT_ENCODER, recipe.second))))
    sizes = {preparation_of(_card(name)).size for name in names}
    return names if len(sizes) == 1 else names[:1]


def load_members(recipe: Recipe) -> list[Encoder]:
    return [load_encoder(name, recipe.device) for name in member_names(recipe)]


def _card(name: str) -> Card:
    if card := find_card(name.partition("@")[0]):
        return card
    raise UserError(f"Improve starts from pretrained encoders, and none is named {name}.")
