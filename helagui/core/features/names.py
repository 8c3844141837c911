"""The encoders that can be asked for by name, and the records that describe any encoder."""

from typing import Literal

from pydantic import Field

from helagui.core.base.records import Record
from helagui.core.runs.settings import Architecture


class Blueprint(Record):
    """What it takes to rebuild an encoder's network, before its weights are loaded."""

    kind: Literal["pixels", "timm", "layers", "hela"]
    model: str = ""
    """A timm model's name."""
    size: int = Field(0, ge=0, le=1024)
    """The side of its input in pixels; 0 is the model's own."""
    fast: bool = False
    """Whether it may round: to bfloat16 where the hardware has it, or else to bytes on x86."""
    architecture: Architecture | None = None
    frozen: "Blueprint | None" = None
    """The pretrained encoder that a HELA-VFA adapts."""


class Training(Record):
    """What a run learnt from, so that it is never tested on the same."""

    dataset: str
    fingerprint: str
    seed: int
    switches: tuple[bool, str]
    """Its attention and divergence settings."""
    splits: dict[str, str]
    classes: tuple[str, ...]
    """Every name that a training class has or may have."""
    hashes: tuple[str, ...]
    """Of a few images from each training class, which tell it under any other name."""


class Card(Record):
    title: str
    blueprint: Blueprint
    head: str = "hellinger"
    """The head that suits it."""
    pretrained_on: str = ""
    training: Training | None = None


def _dinov2(title: str, size: str, kind: str, fast: bool = False) -> Card:
    model = f"vit_{size}_patch14_dinov2.lvd142m"
    blueprint = Blueprint.checked({"kind": kind, "model": model, "size": 224, "fast": fast})
    return Card(title=title, blueprint=blueprint, pretrained_on="LVD-142M")


DEFAULT_ENCODER = "dinov2-small-layers"
ENCODERS = {
    "dinov2-small-layers": _dinov2("DINOv2-S layers", "small", "layers"),
    "dinov2-small-fast": _dinov2("DINOv2-S layers, fast", "small", "layers", fast=True),
    "dinov2-base-layers": _dinov2("DINOv2-B layers", "base", "layers"),
    "dinov2-small": _dinov2("DINOv2-S class token", "small", "timm"),
    "dinov2-base": _dinov2("DINOv2-B class token", "base", "timm"),
    "pixels": Card(title="Raw pixels", blueprint=Blueprint(kind="pixels", size=12)),
}
