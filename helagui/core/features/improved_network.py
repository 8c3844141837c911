"""The network of an Improve run."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from helagui.core.features.cards import Blueprint
from helagui.core.features.families import family_of
from helagui.core.features.network import Network, side_by_side


class Readout(nn.Module):
    """From each member's features to the frozen ones again, followed by a score for each class.

    The scores carry what was learnt. The frozen features have seen no label, so they can test the
    examples, tell unknown images and hold classes that are added later.
    """

    def __init__(self, widths: Sequence[int], frozen: int, classes: int) -> None:
        super().__init__()
        self.scores = nn.Linear(sum(widths), classes)
        self.lengths: Tensor
        self.register_buffer("lengths", torch.ones(frozen))

    def forward(self, rows: Sequence[Tensor]) -> Tensor:
        units = [normalize(own.float(), dim=1) for own in rows]
        frozen = [units[number] * self.lengths[number] for number in range(len(self.lengths))]
        return torch.cat([*frozen, self.scores(torch.cat(units, dim=1))], dim=1)


class Improved(Network):
    """(N * views, 3, S, S) -> (N, D), with the views of one image next to each other."""

    def __init__(
        self, blueprint: Blueprint, weights: Path | None = None, members: Sequence[Network] = ()
    ) -> None:
        """It shares any `members` that are built already."""
        super().__init__(blueprint)
        assert blueprint.ensemble is not None
        self.ensemble = blueprint.ensemble
        members = members or [family_of(member).build() for member in self.ensemble.members]
        self.members = nn.ModuleList(members)
        self.readout = Readout(self.ensemble.widths, self.ensemble.frozen, self.ensemble.classes)

    def forward(self, images: Tensor) -> Tensor:
        views = self.ensemble.views
        return self.readout([side_by_side(member(images), views) for member in self.members])

    def heat(self, images: Tensor, direction: Tensor) -> Tensor | None:
        """The first member's evidence, if the image is a single picture."""
        if self.ensemble.views > 1:
            return None
        return self.members[0].heat(images, direction[: self.ensemble.widths[0]])  # type: ignore[operator]
