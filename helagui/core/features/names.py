"""The encoders that can be asked for by name. Listing the built-in ones imports no torch."""

from collections import ChainMap
from collections.abc import Iterator, Mapping

from helagui.core.features.cards import Card
from helagui.core.features.families import FAMILIES, family_of
from helagui.core.features.weights import HubFile


class _Listed(Mapping[str, Card]):
    """Asks the families each time, as a plug-in may have added one."""

    def __getitem__(self, name: str) -> Card:
        return self._cards()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cards())

    def __len__(self) -> int:
        return len(self._cards())

    def _cards(self) -> dict[str, Card]:
        families = (FAMILIES[kind] for kind in FAMILIES.names())
        return {name: card for family in families for name, card in family.encoders.items()}


DEFAULT_ENCODER = "dinov2-small-layers"
WORDS_ENCODER = "siglip"
"""The one that searches by words."""
ENCODERS: ChainMap[str, Card] = ChainMap({}, _Listed())  # type: ignore[arg-type]


def find_card(name: str) -> Card | None:
    """The card of a listed encoder, or of one that a family knows, such as timm:resnet50."""
    unlisted = (FAMILIES[kind].unlisted(name) for kind in FAMILIES.names())
    return ENCODERS.get(name) or next(filter(None, unlisted), None)


def pending_download(name: str) -> HubFile | None:
    """What loading this listed encoder would download first. Asking needs no network or torch."""
    card = ENCODERS.get(name)
    checkpoint = family_of(card.blueprint).checkpoint() if card else None
    return checkpoint if checkpoint and not checkpoint.is_downloaded else None
