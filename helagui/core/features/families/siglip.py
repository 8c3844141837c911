"""SigLIP (Zhai et al., 2023), which places images and words in one space."""

from typing import TYPE_CHECKING, ClassVar

from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.families.base import Family
from helagui.core.features.weights import HubFile

if TYPE_CHECKING:
    from helagui.core.features.text_tower import TextTower

TOWERS = HubFile("timm/ViT-B-16-SigLIP", "open_clip_model.safetensors", megabytes=813)
"""The image tower and the text tower. timm picks the first out of the file by itself."""
TOKENIZER = HubFile(TOWERS.repository, "tokenizer.json", megabytes=3)


class SiglipFamily(Family):
    network = "helagui.core.features.pretrained:Pretrained"
    encoders: ClassVar = {
        "siglip": Card(
            title="SigLIP-B",
            blueprint=Blueprint(kind="siglip", model="vit_base_patch16_siglip_224.webli", size=224),
            pretrained_on="WebLI",
        )
    }
    has_text_tower = can_be_tuned = True

    def checkpoint(self) -> HubFile:
        return TOWERS

    def text_tower(self) -> "TextTower":
        from helagui.core.features.text_tower import TextTower  # It imports torch.

        return TextTower.load(TOWERS.fetch(), TOKENIZER.fetch())
