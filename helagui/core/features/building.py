"""Networks from blueprints."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from helagui.core.features.names import Blueprint
from helagui.core.features.network import Network, Pixels
from helagui.core.model.adapter import GRID, Adapter, feature_decoder
from helagui.core.model.aggregation import Aggregation
from helagui.core.model.hela_vfa import HelaVfa


class Hela(Network):
    """A HELA-VFA, on images or on a frozen encoder: (N, 2 * latent), means then variances."""

    def __init__(self, blueprint: Blueprint, frozen_weights: Path | None = None) -> None:
        super().__init__()
        architecture = blueprint.architecture
        assert architecture is not None
        self.frozen: nn.Module = nn.Identity()
        if blueprint.frozen is None:
            self.size, self.model = architecture.image_size, HelaVfa(architecture)
            return
        from helagui.core.features.pretrained import WithPatches

        frozen = WithPatches(build_network(blueprint.frozen, frozen_weights))  # type: ignore[arg-type]
        decoder = partial(feature_decoder, outputs=frozen.features + frozen.channels * GRID**2)
        adapter = Adapter(frozen.features, frozen.channels, architecture)
        self.frozen, self.size = frozen, frozen.size
        self.model = HelaVfa(architecture, adapter, decoder)

    def forward(self, images: Tensor) -> Tensor:
        posterior = self.model(self.frozen(images))
        return torch.cat([posterior.mean, posterior.variance], dim=1)

    def heat(self, images: Tensor, direction: Tensor) -> Tensor | None:
        return self.model.attention_maps(self.frozen(images))

    def aggregation(self) -> Aggregation:
        return self.model.aggregation


def build_network(blueprint: Blueprint, weights: Path | None = None) -> Network:
    """`weights` is a checkpoint of the pretrained model in it, if it has one."""
    if blueprint.kind == "pixels":
        return Pixels(blueprint.size)
    if blueprint.kind == "hela":
        return Hela(blueprint, weights)
    from helagui.core.features.pretrained import Layers, Pretrained  # timm takes seconds to import.

    return (Layers if blueprint.kind == "layers" else Pretrained)(blueprint, weights)
