"""The records that describe any encoder."""

from typing import Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from helagui.core.base.records import Record
from helagui.core.images.preparation import Preparation
from helagui.core.runs.settings import Architecture


class Blueprint(Record):
    """What it takes to rebuild an encoder's network, before its weights are loaded."""

    kind: str
    """Its family's name in FAMILIES."""
    model: str = ""
    """Which of the family's models, such as a name in timm."""
    size: int = Field(0, ge=0, le=1024)
    """The side of its input in pixels; 0 is the model's own."""
    fast: bool = False
    """Whether it may round: to bfloat16 where the hardware has it, or else to bytes on x86."""
    architecture: Architecture | None = None
    frozen: "Blueprint | None" = None
    """The pretrained encoder that a HELA-VFA adapts."""
    ensemble: "Ensemble | None" = None

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """The record of any other encoder names it in stored results, so it must not change."""
        values: dict[str, Any] = dump(self)
        if self.ensemble is None:
            values.pop("ensemble", None)
        return values


class Ensemble(Record):
    """The encoders that Improve has joined."""

    members: tuple[Blueprint, ...] = Field(min_length=1)
    frozen: int = Field(ge=1)
    """How many of them, from the first, are as they were pretrained."""
    widths: tuple[int, ...]
    """Of each member's features, over all views."""
    classes: int = Field(ge=2)
    views: int = Field(ge=1)
    sharpness: float = Field(1, gt=0)
    """Of the confidences, as a multiple of the usual, measured on held-out examples."""


class Training(Record):
    """What a run learnt from, so that it is never tested on the same."""

    dataset: str
    fingerprint: str
    seed: int
    switches: tuple[bool, str] | None
    """A HELA-VFA's attention and divergence settings."""
    splits: dict[str, str]
    classes: tuple[str, ...]
    """Every name that a training class has or may have."""
    hashes: tuple[str, ...]
    """Of a few images from each training class, which tell it under any other name."""


class Card(Record):
    """All that is known of an encoder, but for its weights."""

    title: str
    blueprint: Blueprint
    head: str = "hellinger"
    """The head that suits it."""
    pretrained_on: str = ""
    training: Training | None = None
    preparation: Preparation | None = None
    """None leaves it to the family."""


class Origins(Record):
    """What an Improve run's weights build on."""

    FORMAT = 2

    card: Card
    names: tuple[str, ...]
    """Of the frozen members, as `load_encoder` takes them."""
    fingerprints: tuple[str, ...]
