"""Which ways each class may be turned or mirrored and still be itself.

Cells lie any way round, so turning changes each one's outline in a different way. Left arrows all
change in the same way, towards right arrows. Outlines are read from the pixels, because encoders
are pretrained to ignore mirroring.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import normalize

MOVES: tuple[Callable[[Tensor], Tensor], ...] = (
    lambda images: images.rot90(1, (-2, -1)),
    lambda images: images.rot90(2, (-2, -1)),
    lambda images: images.flip(-1),
)
"""A quarter turn, a half turn and a mirror."""
SET_BELOW, CLASS_BELOW = 0.07, 0.2
"""Agreements. Clutter can hide one class's direction, so the whole set has to lack one too."""
LEAST_PAIRS = 6
SIDE, ANGLES = 64, 8
CELLS = (-1.2, -0.4, 0.4, 1.2)
"""Their middles, in standard deviations from the middle of the edges."""


def allowed_moves(images: Tensor, labels: Tensor) -> Tensor:
    """(S, channels, SIDE, SIDE) and (S,) -> (C, 3). Too few examples to tell allow none."""
    plain = outlines(images)
    quarter, half, mirror = (_is_aimless(outlines(move(images)) - plain, labels) for move in MOVES)
    # A left and a right glove that lie any way round pass every test, so only turn those.
    return torch.stack([quarter & half, half, mirror & ~half], dim=1)


def outlines(images: Tensor) -> Tensor:
    """Histograms of edge angles in a grid, which follows the edges' own place and spread."""
    down, across = torch.gradient(images, dim=(-2, -1))
    bins = torch.arange(ANGLES)[:, None, None, None] * torch.pi / ANGLES
    alike = (2 * (torch.atan2(down, across)[:, None] - bins)).cos().clamp(min=0) ** 4
    edges = (alike * (down.square() + across.square())[:, None]).sum(2)
    mass = edges.sum(1) + 1e-12
    rows, columns = _cells(mass.sum(2)), _cells(mass.sum(1))
    return normalize(torch.einsum("nayx,nry,ncx->narc", edges, rows, columns).flatten(1).sqrt())


def _cells(mass: Tensor) -> Tensor:
    """(N, SIDE) along one axis -> (N, cells, SIDE): how much of each place lies in each cell."""
    shares, places = normalize(mass, p=1), torch.arange(SIDE).float()
    offsets = places - (shares @ places)[:, None]
    spread = (shares * offsets.square()).sum(1, keepdim=True).sqrt().clamp(min=1)
    apart = (offsets / spread)[:, None] - torch.tensor(CELLS)[:, None]
    return (-3 * apart.square()).exp()


def _is_aimless(changes: Tensor, labels: Tensor) -> Tensor:
    """(C,), by the agreement: the mean cosine between the changes of two images of a class."""
    changes, sizes = normalize(changes), labels.bincount()
    totals = torch.zeros(len(sizes), changes.shape[1]).index_add_(0, labels, changes)
    cosines = (totals.square().sum(1) - labels.bincount(changes.square().sum(1))) / 2
    pairs = sizes * (sizes - 1) / 2
    if pairs.sum() < LEAST_PAIRS or cosines.sum() > SET_BELOW * pairs.sum():
        return torch.zeros(len(sizes), dtype=torch.bool)
    return cosines < CLASS_BELOW * pairs
