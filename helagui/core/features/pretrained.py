"""Pretrained networks from timm, and the ways of reading features out of them."""

import math
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.features.cards import Blueprint
from helagui.core.features.linear_layers import ByteLinear, ConvolvedLinear, quicken
from helagui.core.features.network import Network
from helagui.core.features.timm_configs import timm_config
from helagui.core.model.some_patches import SomePatches

Blocks = dict[int, tuple[Tensor, Tensor]]


class Pretrained(Network):
    """A model's own pooled output: for DINOv2, the class token."""

    def __init__(self, blueprint: Blueprint, weights: Path | None = None) -> None:
        import timm  # It takes seconds, which features from the cache need not wait for.

        super().__init__(blueprint)
        config = timm_config(blueprint.model)
        self.model = timm.create_model(
            blueprint.model,
            pretrained=weights is not None,
            pretrained_cfg_overlay={"file": str(weights), "custom_load": False},
            num_classes=0,
            img_size=(blueprint.size or None) if config.fixed_input_size else None,
        )
        self.features = self.model.num_features  # type: ignore[assignment]
        self.patch_channels = 2 * self.features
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
            output_fmt="NLC",
            intermediates_only=True,
        )
        side = math.isqrt(outputs[0][0].shape[1])
        grids = [(patches.mT.unflatten(2, (side, side)), token) for patches, token in outputs]
        return dict(zip(numbers, grids, strict=True))

    def sparsely(self, images: Tensor, share: float) -> Tensor:
        from timm.models import VisionTransformer

        if not isinstance(self.model, VisionTransformer):
            return self(images)
        self.model.patch_drop = SomePatches(share, self.model.num_prefix_tokens)  # type: ignore[assignment]
        try:
            return self(images)
        finally:
            self.model.patch_drop = torch.nn.Identity()  # type: ignore[assignment]

    def summary(self, blocks: Blocks) -> Tensor:
        return blocks[12][1][:, 0]

    def with_patches(self, images: Tensor) -> tuple[Tensor, Tensor]:
        blocks = self.blocks(images)
        return self.summary(blocks), torch.cat([blocks[8][0], blocks[12][0]], dim=1)

    def maps(self, images: Tensor) -> Tensor | None:
        """The last layer's features at each place, (N, C, H, W), if the model can give them."""
        if not hasattr(self.model, "forward_intermediates"):
            return None
        from timm.models import Hiera

        return self.model.forward_intermediates(  # type: ignore[operator]
            (images - self.mean) / self.std,
            indices=1,
            norm=not isinstance(self.model, Hiera),  # It refuses to.
            intermediates_only=True,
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
    """A block's number, what is taken from it, and that part's length."""

    def __init__(self, blueprint: Blueprint, weights: Path | None = None) -> None:
        super().__init__(blueprint, weights)
        self.features *= len(self.PARTS)

    def summary(self, blocks: Blocks) -> Tensor:
        parts = []
        for block, statistic, weight in self.PARTS:
            patches, token = (tensor.float() for tensor in blocks[block])
            edge = patches.shape[-1] // 4
            if statistic == "token":
                part = token[:, 0]
            elif statistic == "middle":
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
            for (block, statistic, weight), share in shares
            if statistic == "middle"
        ]
        return torch.stack(evidence).sum(0)
