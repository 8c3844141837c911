"""The network of a HELA-VFA run."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d

from helagui.core.features.cards import Blueprint
from helagui.core.features.families import family_of
from helagui.core.features.network import Network
from helagui.core.model.adapter import GRID, Adapter, feature_decoder
from helagui.core.model.aggregation import Aggregation
from helagui.core.model.hela_vfa import HelaVfa


class WithPatches(Network):
    """What a HELA-VFA adapts: an encoder's features, followed by a coarse grid of its patches."""

    def __init__(self, blueprint: Blueprint, weights: Path | None = None) -> None:
        super().__init__(blueprint)
        self.encoder = family_of(blueprint).build(weights)
        self.features = self.encoder.features + self.encoder.patch_channels * GRID**2

    def forward(self, images: Tensor) -> Tensor:
        features, patches = self.encoder.with_patches(images)
        return torch.cat([features, adaptive_avg_pool2d(patches, GRID).flatten(1)], dim=1)


class Hela(Network):
    """A HELA-VFA, on images or on a frozen encoder: (N, 2 * latent), means then variances."""

    def __init__(self, blueprint: Blueprint, weights: Path | None = None) -> None:
        """`weights` are those of the frozen encoder."""
        super().__init__(blueprint)
        architecture = blueprint.architecture
        assert architecture is not None
        self.frozen: nn.Module = nn.Identity()
        if blueprint.frozen is None:
            self.model = HelaVfa(architecture)
        else:
            self.frozen = frozen = WithPatches(blueprint.frozen, weights)
            adapter = Adapter(frozen.encoder.features, frozen.encoder.patch_channels, architecture)
            decoder = partial(feature_decoder, outputs=frozen.features)
            self.model = HelaVfa(architecture, adapter, decoder)

    def forward(self, images: Tensor) -> Tensor:
        return self.model.rows(self.model.embed(self.frozen(images)))

    def heat(self, images: Tensor, direction: Tensor) -> Tensor | None:
        return self.model.attention_maps(self.frozen(images))

    def aggregation(self) -> Aggregation:
        return self.model.aggregation
