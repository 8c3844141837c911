"""A 12-block ViT from timm, read out as summaries of several of its blocks."""

from typing import ClassVar

from helagui.core.features.families.timm_models import TimmFamily, dinov2


class LayersFamily(TimmFamily):
    network = "helagui.core.features.pretrained:Layers"
    encoders: ClassVar = {
        "dinov2-small-layers": dinov2("DINOv2-S layers", "layers", "small"),
        "dinov2-small-fast": dinov2("DINOv2-S layers, fast", "layers", "small", fast=True),
        "dinov2-base-layers": dinov2("DINOv2-B layers", "layers", "base"),
    }
