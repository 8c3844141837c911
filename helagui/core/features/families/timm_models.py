"""Any pretrained model in timm, read out as its own pooled output."""

import re
from typing import ClassVar

from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.families.base import Family
from helagui.core.features.timm_configs import timm_config
from helagui.core.features.weights import HubFile
from helagui.core.images.preparation import Preparation

PREFIX = "timm:"
PRETRAINING = {
    "in1k": "ImageNet-1k",
    "in12k": "ImageNet-12k",
    "in21k": "ImageNet-21k",
    "in22k": "ImageNet-22k",
    "lvd142m": "LVD-142M",
}
MEGABYTES = {"vit_small_patch14_dinov2.lvd142m": 89, "vit_base_patch14_dinov2.lvd142m": 347}
CHEAPER_SIZES = {518: 224}
"""DINOv2's own 518 pixels cost seven times as much."""


def dinov2(title: str, family: str, scale: str, fast: bool = False) -> Card:
    model = f"vit_{scale}_patch14_dinov2.lvd142m"
    blueprint = Blueprint(kind=family, model=model, size=224, fast=fast)
    return Card(title=title, blueprint=blueprint, pretrained_on=PRETRAINING["lvd142m"])


class TimmFamily(Family):
    network = "helagui.core.features.pretrained:Pretrained"
    encoders: ClassVar = {
        "dinov2-small": dinov2("DINOv2-S class token", "timm", "small"),
        "dinov2-base": dinov2("DINOv2-B class token", "timm", "base"),
    }
    can_be_tuned = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        # Patches are read from a 12-block ViT, which only the listed models are known to be.
        listed = {card.blueprint.model for card in self.encoders.values()}
        self.has_patches = blueprint.model in listed

    @classmethod
    def unlisted(cls, name: str) -> Card | None:
        if not name.startswith(PREFIX):
            return None
        name = name.removeprefix(PREFIX)
        config = timm_config(name)
        tag = config.tag or ""
        model = f"{name.partition('.')[0]}.{tag}".rstrip(".")
        known = [PRETRAINING[word] for word in re.split("[_-]", tag) if word in PRETRAINING]
        origin = f"{' and '.join(known) or 'see the model card'} (timm tag {tag})"
        size = CHEAPER_SIZES.get(config.input_size[-1], 0)
        blueprint = Blueprint(kind="timm", model=model, size=size)
        return Card(title=model, blueprint=blueprint, pretrained_on=origin)

    def preparation(self) -> Preparation:
        size = self.blueprint.size or timm_config(self.blueprint.model).input_size[-1]
        return Preparation(size=size)

    def checkpoint(self) -> HubFile:
        model = self.blueprint.model
        if model in MEGABYTES:  # These need not wait for timm to load.
            return HubFile(f"timm/{model}", megabytes=MEGABYTES[model])
        return HubFile(timm_config(model).hf_hub_id or f"timm/{model}")

    def uses_bytes(self) -> bool:
        return self.blueprint.fast
