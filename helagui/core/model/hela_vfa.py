"""HELA-VFA (Lee et al., WACV 2024): a Gaussian for each image, from a backbone with attention."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, normalize

from helagui.core.model.aggregation import Aggregation
from helagui.core.model.attention import SpatialAttention
from helagui.core.model.backbones import BACKBONES, both_ways
from helagui.core.model.decoder import ImageDecoder
from helagui.core.model.gaussians import Gaussian
from helagui.core.runs.settings import Architecture


class Posterior(nn.Module):
    """Features (N, F) -> Gaussians (N, latent)."""

    def __init__(self, features: int, architecture: Architecture) -> None:
        super().__init__()
        self.size = architecture.latent or features
        self.mean = nn.Linear(features, self.size) if architecture.latent else nn.Identity()
        self.log_variance = nn.Linear(features, self.size)
        nn.init.zeros_(self.log_variance.weight)
        nn.init.constant_(self.log_variance.bias, -1.0)
        self.centring = architecture.centre
        self.centre: Tensor
        self.register_buffer("centre", torch.zeros(self.size))

    def forward(self, features: Tensor) -> Gaussian:
        mean = self.mean(features)
        if self.centring:
            if self.training:
                self.centre.lerp_(mean.detach().mean(0), 0.05)
            mean = normalize(mean - self.centre, dim=-1) * self.size**0.5
        log_variance = self.log_variance(normalize(features, dim=-1))
        return Gaussian(mean, log_variance.clamp(-8, 4).exp())


class HelaVfa(nn.Module):
    def __init__(
        self,
        architecture: Architecture,
        backbone: nn.Module | None = None,
        decoder: Callable[[int], nn.Module] | None = None,
    ) -> None:
        super().__init__()
        self.backbone = backbone or BACKBONES[architecture.backbone](architecture)
        self.features: int = self.backbone.features  # type: ignore[assignment]
        self.mirror = architecture.mirror
        self.posterior = Posterior(self.features, architecture)
        latent = self.posterior.size
        self.aggregation = Aggregation(latent, architecture.shrinkage, architecture.gate)
        self.decoder = (
            decoder(latent)
            if decoder
            else ImageDecoder(latent, architecture.width, architecture.image_size)
        )

    def forward(self, inputs: Tensor) -> Gaussian:
        return self.posterior(self.embed(inputs))

    def embed(self, inputs: Tensor) -> Tensor:
        if self.mirror and not self.training:
            return both_ways(self.backbone, inputs)
        return self.backbone(inputs)

    def rows(self, features: Tensor) -> Tensor:
        """What an encoder gives of `embed`'s features: (N, 2 * latent), means then variances."""
        posterior = self.posterior(features)
        return torch.cat([posterior.mean, posterior.variance], dim=1)

    def attention_maps(self, inputs: Tensor) -> Tensor | None:
        """The product of every block's spatial attention, (N, H, W); None without attention."""
        maps: list[Tensor] = []
        hooks = [
            module.register_forward_hook(
                lambda _module, _inputs, output: maps.append(output[..., 0].cpu())
            )
            for module in self.backbone.modules()
            if isinstance(module, SpatialAttention)
        ]
        try:
            self.backbone(inputs)
        finally:
            for hook in hooks:
                hook.remove()
        if not maps:
            return None
        size = maps[0].shape[-1]
        return torch.stack([adaptive_avg_pool2d(each, size) for each in maps]).prod(0)
