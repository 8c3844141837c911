"""Pretrained networks from timm, and the ways of reading features out of them."""

from pathlib import Path

import timm
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, normalize

from helagui.core.base.errors import UserError
from helagui.core.features.linear_layers import ByteLinear, ConvolvedLinear, quicken
from helagui.core.features.names import Blueprint
from helagui.core.features.network import Network
from helagui.core.model.adapter import GRID

Blocks = dict[int, tuple[Tensor, Tensor]]


class Pretrained(Network):
    """A model's own pooled output: for DINOv2, the class token."""

    def __init__(self, blueprint: Blueprint, weights: Path | None) -> None:
        super().__init__()
        config = timm_config(blueprint.model)
        self.size = blueprint.size or config.input_size[-1]
        self.model = timm.create_model(
            blueprint.model,
            pretrained=weights is not None,
            pretrained_cfg_overlay={"file": str(weights), "custom_load": False},
            num_classes=0,
            img_size=self.size if config.fixed_input_size else None,
        )
        self.mean: Tensor
        self.std: Tensor
        self.register_buffer("mean", torch.tensor(config.mean).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(config.std).view(-1, 1, 1))
        if blueprint.fast:  # Rounding the first block's inputs loses the strokes of a line drawing.
            quicken(self.model.get_submodule("blocks")[1:], ByteLinear)  # type: ignore[index]
        quicken(self, ConvolvedLinear)

    def forward(self, images: Tensor) -> Tensor:
        return self.model((images - self.mean) / self.std)

    def blocks(self, images: Tensor) -> Blocks:
        """For a 12-block ViT: some blocks' patches, (N, C, H, W), and class token, (N, 1, C)."""
        numbers = (3, 8, 11, 12)
        outputs = self.model.forward_intermediates(  # type: ignore[operator]
            (images - self.mean) / self.std,
            indices=[number - 1 for number in numbers],
            return_prefix_tokens=True,
            norm=True,
            intermediates_only=True,
        )
        return dict(zip(numbers, outputs, strict=True))

    def summary(self, blocks: Blocks) -> Tensor:
        return blocks[12][1][:, 0]

    def maps(self, images: Tensor) -> Tensor | None:
        """The last layer's features at each place, (N, C, H, W), if the model can give them."""
        if not hasattr(self.model, "forward_intermediates"):
            return None
        return self.model.forward_intermediates(  # type: ignore[operator]
            (images - self.mean) / self.std, indices=1, norm=True, intermediates_only=True
        )[0]

    def heat(self, images: Tensor, direction: Tensor) -> Tensor | None:
        maps = self.maps(images)
        if maps is None or maps.shape[1] != len(direction):
            return None
        return torch.einsum("nchw,c->nhw", maps, direction)


class Layers(Pretrained):
    """Several summaries of a 12-block ViT, each scaled to a set length and then joined.

    Late blocks name the object; middle ones keep the shape and texture that tell unfamiliar kinds
    of image apart. The parts and weights were chosen on the tuning half of the accuracy suite.
    """

    PARTS = (
        (12, "token", 1.0),
        (11, "token", 0.8),
        (12, "middle", 0.85),
        (8, "middle", 0.85),
        (3, "middle", 0.55),
        (12, "spread", 2.0),
        (8, "spread", 2.2),
    )

    def summary(self, blocks: Blocks) -> Tensor:
        parts = []
        for block, kind, weight in self.PARTS:
            patches, token = (tensor.float() for tensor in blocks[block])
            edge = patches.shape[-1] // 4
            if kind == "token":
                part = token[:, 0]
            elif kind == "middle":
                part = patches[..., edge:-edge, edge:-edge].mean((2, 3))
            else:
                part = patches.std((2, 3))
            parts.append(weight * normalize(part, dim=1))
        return torch.cat(parts, dim=1) / sum(weight**2 for _, _, weight in self.PARTS) ** 0.5

    def forward(self, images: Tensor) -> Tensor:
        return self.summary(self.blocks(images))

    def heat(self, images: Tensor, direction: Tensor) -> Tensor:
        blocks = self.blocks(images)
        shares = zip(self.PARTS, direction.chunk(len(self.PARTS)), strict=True)
        evidence = [
            torch.einsum("nchw,c->nhw", normalize(blocks[block][0], dim=1), weight * share)
            for (block, kind, weight), share in shares
            if kind == "middle"
        ]
        return torch.stack(evidence).sum(0)


class WithPatches(Network):
    """What a HELA-VFA adapts: a ViT's features, followed by a coarse grid of its patches."""

    def __init__(self, encoder: Pretrained) -> None:
        super().__init__()
        self.encoder, self.size = encoder, encoder.size
        width: int = encoder.model.num_features  # type: ignore[assignment]
        self.features = width * (len(Layers.PARTS) if isinstance(encoder, Layers) else 1)
        self.channels = 2 * width

    def forward(self, images: Tensor) -> Tensor:
        blocks = self.encoder.blocks(images)
        patches = adaptive_avg_pool2d(torch.cat([blocks[8][0], blocks[12][0]], dim=1), GRID)
        return torch.cat([self.encoder.summary(blocks), patches.flatten(1)], dim=1)


def timm_config(name: str) -> timm.models.PretrainedCfg:
    try:
        config = timm.models.get_pretrained_cfg(name) if timm.is_model(name) else None
    except RuntimeError:  # A known model with an unknown tag.
        config = None
    if config is None:
        raise UserError(f"timm has no model named {name!r}. See huggingface.co/timm for the names.")
    return config
