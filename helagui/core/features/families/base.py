"""What a family of encoders says of itself. Nothing else asks which family it is dealing with."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.weights import HubFile
from helagui.core.images.preparation import Preparation

if TYPE_CHECKING:
    from torch import Tensor

    from helagui.core.features.network import Network


class Family:
    """A subclass declares a family, and an instance speaks for the member with that blueprint."""

    network: ClassVar["type[Network] | str"]
    """Built-in families name it as 'module:name', so that listing them imports no torch."""
    encoders: ClassVar[Mapping[str, Card]] = {}
    """Those that the window lists, by the name that a user types."""

    has_patches = False
    """Whether its network has `with_patches`, which lets a HELA-VFA adapt it."""
    is_baseline = False
    """Whether it is only there to compare with."""
    has_variance = False
    """Whether each feature comes with a variance."""
    has_own_head = False
    """Whether it was trained with an aggregation, which the head `own` scores with."""
    needs_own_head = False
    """Whether its features mean nothing to any other head."""
    heat_is_attention = False
    """Whether its heat map shows where it looks, rather than the evidence for a class."""
    has_text_tower = False
    """Whether it can place words among its features, with `text_tower`."""
    can_be_tuned = False
    """Whether its own weights can be trained further."""
    learnt_features = 0
    """How many of its features, at the end, were fitted to a support set's own labels."""
    learnt_sharpness = 1.0
    """With those, the factor on calibration's prior that was measured before they were."""
    fixed_views: int | None = None
    """How many pictures it takes of each image, if it cannot take just any number."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint

    @classmethod
    def unlisted(cls, name: str) -> Card | None:
        """The card for a name that is this family's, though not in `encoders`."""
        return None

    def preparation(self) -> Preparation:
        return Preparation.checked({"size": self.blueprint.size})

    def checkpoint(self) -> HubFile | None:
        """Where its pretrained weights come from: their size, and whether they are here yet."""
        return None

    def find_weights(self) -> Path | None:
        """Its pretrained checkpoint, downloaded if need be. None if it needs none."""
        checkpoint = self.checkpoint()
        return checkpoint.fetch() if checkpoint else None

    def build(self, weights: Path | None = None) -> "Network":
        return self._network_class()(self.blueprint, weights)

    def text_tower(self) -> "Callable[[Sequence[str]], Tensor]":
        """For a family that has one: a function from N texts to directions in features, (N, D)."""
        raise NotImplementedError

    def code(self) -> list[object]:
        """The classes that compute its features. Editing one, or what it uses, renews the cache."""
        return [self._network_class()]

    def uses_bytes(self) -> bool:
        """Whether its network has layers that multiply in 8 bits where they can."""
        return False

    @classmethod
    def _network_class(cls) -> "type[Network]":
        return pkgutil.resolve_name(cls.network) if isinstance(cls.network, str) else cls.network
